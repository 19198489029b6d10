#include "nshtrainer/plugins/xla.hpp"

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

template <class T>
UsageError xla_unsupported(std::string_view advice) {
  return UsageError{concat(in_quotes(schema_of<T>().tag), " is not supported: XLA needs the ",
                           "Python front end and torch_xla, whose release 2.9 does not load with ",
                           "torch 2.11 or newer; ", advice)};
}

}  // namespace

c10::DeviceType XLAAcceleratorConfig::create() {
  throw xla_unsupported<XLAAcceleratorConfig>("use the accelerator cpu or gpu");
}

void XLAAcceleratorConfig::describe(Fields<XLAAcceleratorConfig>& f) {
  f.tag("tpu");
  f.doc("A TPU. Not supported: using it is an error.");
}

std::shared_ptr<Plugin> XLAPluginConfig::create(const RunSettings&) {
  throw xla_unsupported<XLAPluginConfig>("use the trainer's own precision setting");
}

void XLAPluginConfig::describe(Fields<XLAPluginConfig>& f) {
  f.tag("xla_precision");
  f.doc("The floating types of a run on a TPU. Not supported: using it is an error.");
  f.add("precision", &XLAPluginConfig::precision, "The type.")
      .required()
      .one_of({"32-true", "16-true", "bf16-true"});
}

std::shared_ptr<Plugin> XLAEnvironmentPlugin::create(const RunSettings&) {
  throw xla_unsupported<XLAEnvironmentPlugin>("leave it out to use the detected environment");
}

void XLAEnvironmentPlugin::describe(Fields<XLAEnvironmentPlugin>& f) {
  f.tag("xla_environment");
  f.doc("The ranks of a TPU pod. Not supported: using it is an error.");
}

std::shared_ptr<Plugin> XLACheckpointIOPlugin::create(const RunSettings&) {
  throw xla_unsupported<XLACheckpointIOPlugin>("leave it out to use the default checkpoint IO");
}

void XLACheckpointIOPlugin::describe(Fields<XLACheckpointIOPlugin>& f) {
  f.tag("xla_checkpoint");
  f.doc("Writes checkpoints from a TPU. Not supported: using it is an error.");
}

}  // namespace nt

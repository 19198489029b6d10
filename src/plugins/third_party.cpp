#include "nshtrainer/plugins/third_party.hpp"

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

template <class T>
UsageError needs_python_front_end() {
  return UsageError{concat(in_quotes(schema_of<T>().tag), " needs the Python front end, so a C++ ",
                           "program cannot use it; use the trainer's own precision setting")};
}

template <class T>
void add_sharded_precision(Fields<T>& f) {
  f.add("precision", &T::precision, "The floating types.")
      .required()
      .one_of({"16-true", "bf16-true", "16-mixed", "bf16-mixed", "32-true"});
}

}  // namespace

std::shared_ptr<Plugin> BitsandbytesPluginConfig::create(const RunSettings&) {
  throw needs_python_front_end<BitsandbytesPluginConfig>();
}

void BitsandbytesPluginConfig::describe(Fields<BitsandbytesPluginConfig>& f) {
  using T = BitsandbytesPluginConfig;
  f.tag("bitsandbytes_precision");
  f.doc("Quantizes the model's linear layers with bitsandbytes. Python only.");
  f.add("mode", &T::mode, "The format; all but `int8-training` freeze the weights.")
      .required()
      .one_of({"nf4", "nf4-dq", "fp4", "fp4-dq", "int8", "int8-training"});
  f.add("dtype", &T::dtype, "The type of the other parameters and the inputs; by default theirs.");
  f.add("ignore_modules", &T::ignore_modules,
        "Leave the layers whose names start with one of these, in which `*` is any text.");
  f.rule([](const T& config) -> std::string {
    if (!config.dtype) return "";
    const auto type = config.dtype->torch_dtype();
    const bool usable = type == c10::kFloat || type == c10::kBFloat16 || type == c10::kHalf;
    return usable ? "" : "dtype: bitsandbytes computes in float32, bfloat16 or float16";
  });
}

std::shared_ptr<Plugin> DeepSpeedPluginConfig::create(const RunSettings&) {
  throw needs_python_front_end<DeepSpeedPluginConfig>();
}

void DeepSpeedPluginConfig::describe(Fields<DeepSpeedPluginConfig>& f) {
  f.tag("deepspeed_precision");
  f.doc("The floating types of a run under DeepSpeed. Python only.");
  add_sharded_precision(f);
}

std::shared_ptr<Plugin> FSDPPrecisionPluginConfig::create(const RunSettings&) {
  throw needs_python_front_end<FSDPPrecisionPluginConfig>();
}

void FSDPPrecisionPluginConfig::describe(Fields<FSDPPrecisionPluginConfig>& f) {
  f.tag("fsdp_precision");
  f.doc("The floating types of a run under FSDP. Python only.");
  add_sharded_precision(f);
}

std::shared_ptr<Plugin> TransformerEnginePluginConfig::create(const RunSettings&) {
  throw UsageError(
      "\"transformer_engine_precision\" is not supported: it needs the Python front end and an "
      "adapter to Transformer Engine, which nshtrainer does not have; use precision bf16-mixed");
}

void TransformerEnginePluginConfig::describe(Fields<TransformerEnginePluginConfig>& f) {
  using T = TransformerEnginePluginConfig;
  f.tag("transformer_engine_precision");
  f.doc("Float8 layers from Transformer Engine. Not supported: using it is an error.");
  f.add("weights_dtype", &T::weights_dtype, "The type of the parameters.").required();
  f.add("recipe", &T::recipe, "The arguments of the float8 scaling recipe.");
  f.add("replace_layers", &T::replace_layers, "Swap in its linear and layer norm layers.");
  f.add("fallback_compute_dtype", &T::fallback_compute_dtype,
        "The type of operations that have no float8 form.");
}

}  // namespace nt

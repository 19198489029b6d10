#include "nshtrainer/plugins/precision.hpp"

#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/DefaultDtype.h>

#include "nshtrainer/support/messages.hpp"
#include "plugins/precision/mixed.hpp"

namespace nt {
namespace {

class DefaultTypeScope final : public Scope {
 public:
  explicit DefaultTypeScope(c10::ScalarType type) {
    c10::set_default_dtype(c10::scalarTypeToTypeMeta(type));
  }
  ~DefaultTypeScope() override { c10::set_default_dtype(previous_); }

 private:
  caffe2::TypeMeta previous_ = c10::get_default_dtype();
};

// Parameters, inputs and the tensors that steps create all have one type.
class TruePrecision final : public Precision {
 public:
  explicit TruePrecision(std::string_view name) : name_(name) {}

  std::string name() const override { return name_; }

  std::optional<c10::ScalarType> floating_type() const override {
    if (name_ == "64-true") return c10::kDouble;
    return name_ == "16-true" ? c10::kHalf : c10::kBFloat16;
  }

  std::unique_ptr<Scope> step_scope() override {
    return std::make_unique<DefaultTypeScope>(*floating_type());
  }

 private:
  std::string name_;
};

bool has_native_bfloat16(c10::Device device) {
  const auto& cuda = at::detail::getCUDAHooks();
  return device.is_cpu() ||
         (device.is_cuda() && (cuda.hasROCM() || cuda.supportsBFloat16ConvolutionWithCuDNNv8()));
}

}  // namespace

std::shared_ptr<Precision> make_precision(std::string_view name, c10::Device device) {
  if (name == "32-true" || name == "32") return std::make_shared<Precision>();
  if (name == "64") name = "64-true";
  if (name.ends_with("-true")) return std::make_shared<TruePrecision>(name);
  bool bfloat16 = name == "16-mixed-auto" ? has_native_bfloat16(device) : name.starts_with("bf16");
  if (!bfloat16 && device.is_cpu()) {
    inform("using bf16-mixed precision, since float16 is slow on a CPU");
    bfloat16 = true;
  }
  return std::make_shared<MixedPrecision>(device.type(), bfloat16 ? c10::kBFloat16 : c10::kHalf);
}

std::shared_ptr<Plugin> MixedPrecisionPluginConfig::create(const RunSettings&) const {
  return std::make_shared<MixedPrecision>(c10::Device(device).type(),
                                          precision == "16-mixed" ? c10::kHalf : c10::kBFloat16);
}

void MixedPrecisionPluginConfig::describe(Fields<MixedPrecisionPluginConfig>& f) {
  using T = MixedPrecisionPluginConfig;
  f.tag("mixed_precision");
  f.doc("Steps under autocast; with `16-mixed`, also a loss scale that adapts to overflow.");
  f.add("precision", &T::precision, "The low type.").required().one_of({"16-mixed", "bf16-mixed"});
  f.add("device", &T::device, "The type of device to autocast on, such as `cuda`.").required();
}

std::shared_ptr<Plugin> HalfPrecisionPluginConfig::create(const RunSettings&) const {
  return std::make_shared<TruePrecision>(precision);
}

void HalfPrecisionPluginConfig::describe(Fields<HalfPrecisionPluginConfig>& f) {
  f.tag("half_precision");
  f.doc("Parameters and inputs in 16 bits.");
  f.add("precision", &HalfPrecisionPluginConfig::precision, "The type.")
      .required()
      .one_of({"bf16-true", "16-true"});
}

std::shared_ptr<Plugin> DoublePrecisionPluginConfig::create(const RunSettings&) const {
  return std::make_shared<TruePrecision>(precision);
}

void DoublePrecisionPluginConfig::describe(Fields<DoublePrecisionPluginConfig>& f) {
  f.tag("double_precision");
  f.doc("Parameters and inputs in 64 bits.");
  f.add("precision", &DoublePrecisionPluginConfig::precision, "The type.").one_of({"64-true"});
}

}  // namespace nt

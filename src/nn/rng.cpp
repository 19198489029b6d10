#include "nshtrainer/nn/rng.hpp"

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>

#include <mutex>

namespace nt {
namespace {

std::vector<at::Generator> default_generators() {
  std::vector<at::Generator> generators{at::globalContext().defaultGenerator(at::kCPU)};
  if (const auto accelerator = at::accelerator::getAccelerator()) {
    for (c10::DeviceIndex index = 0; index < at::accelerator::deviceCount(); ++index) {
      generators.push_back(at::globalContext().defaultGenerator({*accelerator, index}));
    }
  }
  return generators;
}

}  // namespace

void RNGConfig::describe(Fields<RNGConfig>& f) {
  f.doc("A seed for torch's generators.");
  f.add("seed", &RNGConfig::seed, "The seed.").required();
}

RngContext::RngContext(std::optional<int64_t> seed) {
  if (!seed) return;
  for (at::Generator& generator : default_generators()) {
    const std::scoped_lock lock(generator.mutex());
    saved_.emplace_back(generator, generator.get_state());
    generator.set_current_seed(static_cast<uint64_t>(*seed));
  }
}

RngContext::~RngContext() {
  for (auto& [generator, state] : saved_) {
    const std::scoped_lock lock(generator.mutex());
    generator.set_state(state);
  }
}

}  // namespace nt

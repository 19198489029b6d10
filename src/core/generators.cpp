#include "nshtrainer/core/generators.hpp"

#include <ATen/Context.h>

#include <mutex>

namespace nt {
namespace {

std::string generator_key(c10::Device device) { return c10::DeviceTypeName(device.type(), true); }

}  // namespace

void Generators::seed(uint64_t seed) { at::manual_seed(seed); }

// The seed that torch starts with has far more than 32 bits, and one that people type does not.
std::optional<uint64_t> Generators::chosen_seed() {
  const uint64_t seed = at::globalContext().defaultGenerator(c10::kCPU).current_seed();
  return seed <= UINT32_MAX ? std::optional(seed) : std::nullopt;
}

Dict Generators::state(c10::Device device) const {
  Dict state;
  for (const c10::Device owner : {c10::Device(c10::kCPU), device}) {
    at::Generator generator = at::globalContext().defaultGenerator(owner);
    const std::scoped_lock lock(generator.mutex());
    state[generator_key(owner)] = generator.get_state();
  }
  return state;
}

void Generators::restore(const Dict& state, c10::Device device) {
  for (const c10::Device owner : {c10::Device(c10::kCPU), device}) {
    const Value* saved = state.find(generator_key(owner));
    if (saved == nullptr) continue;
    at::Generator generator = at::globalContext().defaultGenerator(owner);
    const std::scoped_lock lock(generator.mutex());
    generator.set_state(as_tensor(*saved));
  }
}

}  // namespace nt

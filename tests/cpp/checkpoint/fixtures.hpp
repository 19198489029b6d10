#pragma once

#include <ATen/ops/full.h>

#include <set>

#include "helpers.hpp"
#include "nshtrainer/checkpoint/store.hpp"
#include "nshtrainer/core/state.hpp"
#include "nshtrainer/support/files.hpp"

namespace nt::test {

namespace fs = std::filesystem;

/// A state in which everything equals the step.
inline Value state_at(int64_t step, int64_t elements = 4) {
  return Dict{{"step", step}, {"a", at::full({elements}, step)}, {"b", at::full({2}, step)}};
}

/// The step of a checkpoint of `state_at`, which must be whole.
inline int64_t step_in(const fs::path& path) {
  const Value state = load_checkpoint(path).state;
  const int64_t step = state.at("step").as_int();
  for (const char* key : {"a", "b"}) {
    EXPECT_TRUE(as_tensor(state.at(key)).eq(step).all().item<bool>()) << key;
  }
  return step;
}

/// The bytes of a tree's file.
inline std::string file_bytes(const Value& state) {
  std::string bytes;
  write_torch_file(state, [&](std::string_view more) { bytes += more; });
  return bytes;
}

/// The names in a folder.
inline std::set<std::string> names_in(const fs::path& folder) {
  std::set<std::string> names;
  for (const fs::path& path : fs::directory_iterator(folder)) names.insert(path.filename());
  return names;
}

}  // namespace nt::test

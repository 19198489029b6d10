#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace nt::fuzz {

/// Each target defines this. An exception that leaves it is a finding.
void check(std::string_view input);

/// Makes the input a finding unless the promise holds.
inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

}  // namespace nt::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nt::fuzz::check({reinterpret_cast<const char*>(data), size});
  return 0;
}

#pragma once

#include <c10/util/FunctionRef.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "optim/lanes.hpp"

namespace nt::optim {

/// The most tensors of state that a formula has.
inline constexpr size_t kMostStates = 3;

/// The memory of one parameter, its gradient and its state, all laid out alike.
struct Stretch {
  void* param = nullptr;
  const void* grad = nullptr;
  std::array<void*, kMostStates> state{};
  int64_t size = 0;
  bool is_double = false;
};

/// Updates the elements of a stretch from `begin` to `end`.
using Loop = c10::function_ref<void(const Stretch&, int64_t begin, int64_t end)>;

/// Runs the loop over every element once, sharing the elements evenly among the threads.
void run_loop(std::span<const Stretch> stretches, Loop loop);

/// Whether the processor has 256-bit vectors.
bool has_avx2();

/// The widths of the registers that every processor has, and of AVX2's, in bytes.
inline constexpr size_t kNarrow = 16;
inline constexpr size_t kWide = 32;

// Returns where it stopped: the wide loop leaves what does not fill a register to the narrow one.
// The formula is a copy, so that the compiler knows that no store changes its constants.
template <class T, size_t Bytes, class Formula, size_t... I>
[[gnu::flatten]] int64_t vector_loop(const Formula formula, const Stretch& stretch, int64_t begin,
                                     int64_t end, std::index_sequence<I...>) {
  using X = Lanes<T, Bytes>;
  T* const params = static_cast<T*>(stretch.param);
  const T* const grads = static_cast<const T*>(stretch.grad);
  [[maybe_unused]] const std::array<T*, sizeof...(I)> states{static_cast<T*>(stretch.state[I])...};
  const auto update = [&](int64_t at, size_t bytes) {
    const auto load = [&](const T* from) {
      X lanes{};
      std::memcpy(&lanes.value, from + at, bytes);
      return lanes;
    };
    const auto finish = [&](X&& param, auto&&... state) {
      formula(param, load(grads), state...);
      std::memcpy(params + at, &param.value, bytes);
      (std::memcpy(states[I] + at, &state.value, bytes), ...);
    };
    finish(load(params), load(states[I])...);
  };
  constexpr int64_t kCount = X::kCount;
  if constexpr (Bytes == kWide && sizeof...(I) == 0) {
    // Two arrays alone leave memory idle, unless both halves of each are read at once.
    const int64_t half = (end - begin) / (2 * kCount) * kCount;
    for (int64_t at = begin; at < begin + half; at += kCount) {
      update(at, Bytes);
      update(at + half, Bytes);
    }
    begin += 2 * half;
  }
  for (; begin + kCount <= end; begin += kCount) update(begin, Bytes);
  if constexpr (Bytes == kWide) return begin;
  if (begin < end) update(begin, (end - begin) * sizeof(T));
  return end;
}

// Without FMA, so that both widths round alike.
template <class T, class... Arguments>
#ifdef __x86_64__
[[gnu::target("avx2")]]
#endif
[[gnu::flatten]] int64_t wide_loop(const Arguments&... arguments) {
  return vector_loop<T, kWide>(arguments...);
}

/// Applies a formula with `N` tensors of state in one pass over memory.
template <size_t N, class Formula>
void apply_in_one_pass(const Formula& formula, std::span<const Stretch> stretches) {
  static_assert(N <= kMostStates);
  run_loop(stretches, [&](const Stretch& stretch, int64_t begin, int64_t end) {
    const auto loop = [&]<class T>(T) {
      constexpr auto kStates = std::make_index_sequence<N>();
      if (has_avx2()) begin = wide_loop<T>(formula, stretch, begin, end, kStates);
      if (begin < end) vector_loop<T, kNarrow>(formula, stretch, begin, end, kStates);
    };
    stretch.is_double ? loop(double{}) : loop(float{});
  });
}

}  // namespace nt::optim

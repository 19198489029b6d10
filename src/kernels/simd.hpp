#pragma once

#include <bit>
#include <cstdint>
#include <numbers>

namespace nt::kernels {

/// The widest vectors that the processor has and `ATEN_CPU_CAPABILITY` allows.
enum class Vectors { none, avx2, avx512 };
Vectors widest_vectors();

#ifdef __x86_64__
template <class Loop>
[[gnu::target("avx2,fma"), gnu::flatten]] auto with_avx2(const Loop loop) {
  return loop();
}

template <class Loop>
[[gnu::target("avx2,fma,avx512f,avx512dq,avx512vl,avx512bw"), gnu::flatten]] auto with_avx512(
    const Loop loop) {
  return loop();
}
#endif

/// Runs a plain loop as compiled for the widest vectors, of which there must be some.
template <class Loop>
auto vectorized(const Loop& loop) {
#ifdef __x86_64__
  return widest_vectors() == Vectors::avx512 ? with_avx512(loop) : with_avx2(loop);
#else
  return loop();
#endif
}

/// e^x for x up to 88, to two units in the last place, in a form that compilers vectorise. It
/// passes NaN on, and gives 0 where the result would be too small for a normal number.
inline float exponential(float x) {
  // Adding this rounds to an integer, which lands in the low bits already biased as an exponent.
  constexpr float kRounder = 0x1.8p23F + 127;
  const float rounded = x * std::numbers::log2e_v<float> + kRounder;
  const float n = rounded - kRounder;
  // x = n ln 2 + r, with ln 2 in two parts so that the first product is exact.
  constexpr float kHigh = 355.0F / 512;
  constexpr float kLow = std::numbers::ln2 - kHigh;
  const float r = x - n * kHigh - n * kLow;
  // Taylor's series, in halves that the processor can work on at once.
  const float r2 = r * r;
  const float low = r + r2 * (1.0F / 2 + r * (1.0F / 6));
  const float high = 1.0F / 24 + r * (1.0F / 120) + r2 * (1.0F / 720 + r * (1.0F / 5040));
  const float series = 1 + (low + r2 * r2 * high);
  const float result = series * std::bit_cast<float>(std::bit_cast<uint32_t>(rounded) << 23);
  return x < -87 ? 0 : result;
}

}  // namespace nt::kernels

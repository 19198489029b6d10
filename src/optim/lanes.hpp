#pragma once

#include <cmath>
#include <cstddef>

#ifdef __x86_64__
#include <immintrin.h>
#endif

// Wide vectors never cross a function that is compiled for them and one that is not.
#pragma GCC diagnostic ignored "-Wpsabi"

namespace nt::optim {

/// One register of numbers with the methods of `at::Tensor` that formulas use, so that a formula
/// written for tensors also compiles to the body of a vector loop. Like those, it passes NaN on.
template <class T, size_t Bytes>
struct Lanes {
  static constexpr size_t kCount = Bytes / sizeof(T);
  using Vector [[gnu::vector_size(Bytes)]] = T;

  Vector value;

  Lanes neg() const { return {-value}; }
  Lanes abs() const { return {value < 0 ? -value : value}; }
  Lanes sign() const {
    const Vector negative = value < 0 ? all(-1).value : Vector{};
    return {value > 0 ? all(1).value : negative};
  }
  Lanes sqrt() const { return Lanes(*this).sqrt_(); }
  Lanes mul(const Lanes& other) const { return {value * other.value}; }
  Lanes add(double term) const { return {value + T(term)}; }
  Lanes add(const Lanes& other, double alpha) const { return {value + T(alpha) * other.value}; }
  Lanes addcmul(const Lanes& a, const Lanes& b, double alpha) const {
    return {value + T(alpha) * a.value * b.value};
  }

  Lanes& copy_(const Lanes& other) { return *this = other; }
  Lanes& mul_(const Lanes& other) { return *this = mul(other); }
  Lanes& mul_(double factor) { return *this = {value * T(factor)}; }
  Lanes& div_(const Lanes& other) { return *this = {value / other.value}; }
  Lanes& add_(double term) { return *this = add(term); }
  Lanes& add_(const Lanes& other, double alpha) { return *this = add(other, alpha); }
  Lanes& addcmul_(const Lanes& a, const Lanes& b, double alpha) {
    return *this = addcmul(a, b, alpha);
  }
  Lanes& addcdiv_(const Lanes& a, const Lanes& b, double alpha) {
    return *this = {value + T(alpha) * a.value / b.value};
  }
  // Starting from the nearer end keeps a weight of 0 or 1 exact.
  Lanes& lerp_(const Lanes& end, double weight) {
    const Lanes gap{end.value - value};
    return *this = weight < 0.5 ? add(gap, weight) : end.add(gap, weight - 1);
  }
  Lanes& clamp_min_(const Lanes& low) {
    const Vector larger = low.value > value ? low.value : value;
    // NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself.
    return *this = {low.value != low.value ? low.value : larger};
  }
  Lanes& clamp_min_(double low) { return *this = {T(low) > value ? all(low).value : value}; }
  Lanes& clamp_max_(double high) { return *this = {T(high) < value ? all(high).value : value}; }
  Lanes& sqrt_() {
    for (size_t lane = 0; lane < kCount; ++lane) value[lane] = std::sqrt(value[lane]);
    return *this;
  }

 private:
  static Lanes all(double number) { return {Vector{} + T(number)}; }
};

#ifdef __x86_64__
// A loop over std::sqrt is not vectorised, because it must set errno.
template <>
[[gnu::target("avx2")]] inline Lanes<float, 32>& Lanes<float, 32>::sqrt_() {
  value = _mm256_sqrt_ps(value);
  return *this;
}

template <>
[[gnu::target("avx2")]] inline Lanes<double, 32>& Lanes<double, 32>::sqrt_() {
  value = _mm256_sqrt_pd(value);
  return *this;
}
#endif

}  // namespace nt::optim

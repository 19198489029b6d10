#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <random>
#include <string>

namespace nt::test {

/// Seeded draws that favour the values on which a format is likely to trip.
class RandomValues {
 public:
  explicit RandomValues(uint64_t seed) : bits_(seed) {}

  int64_t below(int64_t limit) { return static_cast<int64_t>(bits_() % limit); }
  bool flag() { return below(2) == 0; }

  template <class T, size_t N>
  T one_of(const std::array<T, N>& choices) {
    return choices[below(N)];
  }

  /// Of any sign and width.
  int64_t integer() {
    const auto wide = static_cast<int64_t>(bits_());
    return wide >> below(64);
  }

  double real() {
    if (flag()) return std::bit_cast<double>(bits_());
    return one_of(std::array<double, 7>{0, -0.0, 1, 0.1, 5e-324, INFINITY, NAN});
  }

  /// Valid UTF-8.
  std::string text() {
    static constexpr std::array kPieces{"a",        "0",          "\"", "\\",   "\n",
                                        "//",       "=",          "[,", "null", "NaN",
                                        "\xc3\xa9", "\U0001f600", " ",  "\x01"};
    std::string result;
    for (int64_t left = below(4); left > 0; --left) result += one_of(kPieces);
    return result;
  }

 private:
  std::mt19937_64 bits_;
};

}  // namespace nt::test

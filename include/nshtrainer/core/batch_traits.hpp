#pragma once

#include <ATen/core/Tensor.h>

#include <concepts>
#include <optional>
#include <ranges>
#include <string>
#include <tuple>

#include "nshtrainer/support/api.hpp"

namespace nt {

/// Where tensors belong: a device and, under true half or double precision, a floating type.
struct NT_API Placement {
  c10::Device device = c10::kCPU;
  std::optional<c10::ScalarType> floating_type;
  /// Whether tensors of four dimensions store each pixel's channels together.
  bool channels_last = false;

  /// The tensor in its place. A copy to an accelerator does not wait for the device.
  at::Tensor operator()(const at::Tensor& tensor) const;
};

/// Works out a batch's size from the lengths of its parts.
class NT_API SampleCount {
 public:
  /// Notes a part of this length.
  void add(int64_t length);
  /// Notes a tensor's first dimension, if it has one.
  void add(const at::Tensor& tensor);
  /// The length that all parts share, or nothing if they differ or there are none.
  std::optional<int64_t> agreed() const { return conflicting_ ? std::nullopt : length_; }

 private:
  std::optional<int64_t> length_;
  bool conflicting_ = false;
};

template <class T>
struct BatchTraits;

namespace detail {

// Calls `visit` on each member or element of a container.
template <class T, class Visit>
void for_each_part(T& whole, const Visit& visit) {
  using Plain = std::remove_const_t<T>;
  if constexpr (requires { &Plain::data, &Plain::target; }) {
    visit(whole.data);
    visit(whole.target);
  } else if constexpr (requires { typename Plain::mapped_type; }) {
    for (auto& item : whole) visit(item.second);
  } else if constexpr (requires { sizeof(std::tuple_size<Plain>); }) {
    std::apply([&](auto&... parts) { (visit(parts), ...); }, whole);
  } else if constexpr (requires { whole.has_value(), *whole; }) {
    if (whole.has_value()) visit(*whole);
  } else if constexpr (std::ranges::range<Plain>) {
    for (auto& item : whole) visit(item);
  }
}

// A list of numbers or strings has one per sample, while a list of tensors has one per field.
template <class T>
concept SampleList = std::ranges::sized_range<T> && !std::same_as<T, std::string> &&
                     (std::is_arithmetic_v<std::ranges::range_value_t<T>> ||
                      std::same_as<std::ranges::range_value_t<T>, std::string>);

}  // namespace detail

/// How to move and count a batch. This default sees into standard containers, tuples and structs
/// with `data` and `target`. Specialise it for any other type that holds tensors.
template <class T>
struct BatchTraits {
  /// Puts the batch's tensors in their place.
  static void place(T& batch, const Placement& placement) {
    if constexpr (std::same_as<T, at::Tensor>) {
      batch = placement(batch);
    } else if constexpr (!detail::SampleList<T>) {
      detail::for_each_part(
          batch, [&]<class Part>(Part& part) { BatchTraits<Part>::place(part, placement); });
    }
  }

  /// Reports the length of each part that has one entry per sample.
  static void count(const T& batch, SampleCount& samples) {
    if constexpr (std::same_as<T, at::Tensor>) {
      samples.add(batch);
    } else if constexpr (detail::SampleList<T>) {
      samples.add(std::ranges::ssize(batch));
    } else {
      detail::for_each_part(
          batch, [&]<class Part>(const Part& part) { BatchTraits<Part>::count(part, samples); });
    }
  }
};

}  // namespace nt

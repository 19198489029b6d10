#pragma once

#include <ATen/ops/_foreach_abs.h>
#include <ATen/ops/_foreach_add.h>
#include <ATen/ops/_foreach_addcdiv.h>
#include <ATen/ops/_foreach_addcmul.h>
#include <ATen/ops/_foreach_clamp_max.h>
#include <ATen/ops/_foreach_clamp_min.h>
#include <ATen/ops/_foreach_copy.h>
#include <ATen/ops/_foreach_div.h>
#include <ATen/ops/_foreach_lerp.h>
#include <ATen/ops/_foreach_mul.h>
#include <ATen/ops/_foreach_neg.h>
#include <ATen/ops/_foreach_sign.h>
#include <ATen/ops/_foreach_sqrt.h>

#include <vector>

namespace nt::optim {

/// Tensors with the methods of `at::Tensor` that formulas use, each one launch on a GPU.
struct TensorBatch {
  std::vector<at::Tensor> tensors;

  TensorBatch neg() const { return {at::_foreach_neg(tensors)}; }
  TensorBatch abs() const { return {at::_foreach_abs(tensors)}; }
  TensorBatch sqrt() const { return {at::_foreach_sqrt(tensors)}; }
  TensorBatch sign() const { return {at::_foreach_sign(tensors)}; }
  TensorBatch mul(const TensorBatch& other) const {
    return {at::_foreach_mul(tensors, other.tensors)};
  }
  TensorBatch add(double term) const { return {at::_foreach_add(tensors, term)}; }
  TensorBatch add(const TensorBatch& other, double alpha) const {
    return {at::_foreach_add(tensors, other.tensors, alpha)};
  }
  TensorBatch addcmul(const TensorBatch& a, const TensorBatch& b, double alpha) const {
    return {at::_foreach_addcmul(tensors, a.tensors, b.tensors, alpha)};
  }

  TensorBatch& copy_(const TensorBatch& other) {
    at::_foreach_copy_(tensors, other.tensors);
    return *this;
  }
  TensorBatch& sqrt_() {
    at::_foreach_sqrt_(tensors);
    return *this;
  }
  TensorBatch& mul_(const TensorBatch& other) {
    at::_foreach_mul_(tensors, other.tensors);
    return *this;
  }
  TensorBatch& mul_(double factor) {
    at::_foreach_mul_(tensors, factor);
    return *this;
  }
  TensorBatch& div_(const TensorBatch& other) {
    at::_foreach_div_(tensors, other.tensors);
    return *this;
  }
  TensorBatch& add_(double term) {
    at::_foreach_add_(tensors, term);
    return *this;
  }
  TensorBatch& add_(const TensorBatch& other, double alpha) {
    at::_foreach_add_(tensors, other.tensors, alpha);
    return *this;
  }
  TensorBatch& addcmul_(const TensorBatch& a, const TensorBatch& b, double alpha) {
    at::_foreach_addcmul_(tensors, a.tensors, b.tensors, alpha);
    return *this;
  }
  TensorBatch& addcdiv_(const TensorBatch& a, const TensorBatch& b, double alpha) {
    at::_foreach_addcdiv_(tensors, a.tensors, b.tensors, alpha);
    return *this;
  }
  TensorBatch& lerp_(const TensorBatch& end, double weight) {
    at::_foreach_lerp_(tensors, end.tensors, weight);
    return *this;
  }
  TensorBatch& clamp_min_(const TensorBatch& low) {
    at::_foreach_clamp_min_(tensors, low.tensors);
    return *this;
  }
  TensorBatch& clamp_min_(double low) {
    at::_foreach_clamp_min_(tensors, low);
    return *this;
  }
  TensorBatch& clamp_max_(double high) {
    at::_foreach_clamp_max_(tensors, high);
    return *this;
  }
};

}  // namespace nt::optim

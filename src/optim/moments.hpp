#pragma once

#include <cmath>

#include "optim/options.hpp"

namespace nt::optim {

/// What Adam and its relatives share: their options, and the running moments of the gradient.
struct Moments {
  explicit Moments(const Options& options)
      : descent(options),
        lr(options.number("lr")),
        beta1(options.pair("betas")[0]),
        beta2(options.pair("betas")[1]),
        eps(options.number("eps")) {}

  /// Takes the gradient into its running mean, and returns it as `Descent` does.
  template <class X>
  X update(X& param, const X& raw, X& mean) const {
    X grad = descent(param, raw);
    mean.lerp_(grad, 1 - beta1);
    return grad;
  }

  /// The same, and into its running mean square.
  template <class X>
  X update(X& param, const X& raw, X& mean, X& square) const {
    X grad = update(param, raw, mean);
    square.mul_(beta2).addcmul_(grad, grad, 1 - beta2);
    return grad;
  }

  /// The rate, raised to make up for the mean's start from zero.
  double step_size(double step) const { return lr / (1 - std::pow(beta1, step)); }
  /// The factor that does the same for the root of the mean square.
  double debias(double step) const { return 1 / std::sqrt(1 - std::pow(beta2, step)); }

  Descent descent;
  double lr;
  double beta1;
  double beta2;
  double eps;
};

}  // namespace nt::optim

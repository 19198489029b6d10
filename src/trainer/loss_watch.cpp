#include "trainer/loss_watch.hpp"

#include <cmath>

#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

void LossWatch::add(const at::Tensor& loss, int64_t step) {
  constexpr size_t kMostUnchecked = 100;
  if (warned_ || !loss.defined() || loss.numel() != 1) return;
  const bool ready = unchecked_.emplace_back(step, loss).second.ready();
  if (ready || unchecked_.size() >= kMostUnchecked) check();
}

void LossWatch::check() {
  for (const auto& [step, loss] : unchecked_) {
    if (warned_ || std::isfinite(loss.value())) continue;
    warned_ = true;
    warn(concat("the loss is ", format_exact(loss.value()), " at step ", step));
  }
  unchecked_.clear();
}

}  // namespace nt

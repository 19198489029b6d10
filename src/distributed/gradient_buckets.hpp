#pragma once

#include <mutex>

#include "nshtrainer/core/collectives.hpp"
#include "nshtrainer/core/strategy.hpp"

namespace nt {

/// Sums the gradients of a fixed list of parameters over the ranks, in a few flat buffers that are
/// sent while backward is still running. A rank may lack any gradient, or all of them.
class GradientBuckets {
 public:
  /// The layout depends only on the arguments, so a resumed run adds in the same order.
  GradientBuckets(std::shared_ptr<Collectives> peers, const std::vector<at::Tensor>& parameters,
                  size_t bucket_bytes);
  GradientBuckets(const GradientBuckets&) = delete;
  GradientBuckets& operator=(const GradientBuckets&) = delete;
  ~GradientBuckets();

  /// Lets the next backward send each bucket as soon as it is complete.
  void send_early(double scale);
  /// See `Strategy::combine_gradients`.
  void combine(Contribution& contribution);
  /// Whether a gradient has changed since `combine`.
  bool changed() const { return changed_; }

 private:
  struct Slot {
    at::Tensor parameter;
    size_t bucket = 0;
    int64_t offset = 0;
    /// The parameter's part of the bucket.
    at::Tensor view;
    bool arrived = false;
    std::function<void()> unhook;
  };

  struct Bucket {
    at::TensorOptions options;
    int64_t size = 0;
    std::vector<size_t> slots;
    at::Tensor flat;
    Collectives::Pending pending;
  };

  void place(const at::Tensor& parameter, size_t bucket_bytes);
  void allocate(Bucket& bucket, int64_t extra);
  void on_gradient(size_t slot);
  void send(Bucket& bucket, double scale);
  std::vector<double> sum_all(double scale, std::vector<double> notes);

  std::shared_ptr<Collectives> peers_;
  std::vector<Slot> slots_;
  /// The last is on the CPU, carries the notes after its gradients, and is never sent early.
  std::vector<Bucket> buckets_;
  std::mutex mutex_;  // Autograd has a thread for each device.
  std::optional<double> early_scale_;
  size_t sent_ = 0;
  bool changed_ = false;
  bool sent_too_early_ = false;
};

}  // namespace nt

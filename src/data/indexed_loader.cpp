#include "nshtrainer/data/indexed_loader.hpp"

#include <ATen/CPUGeneratorImpl.h>

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "nshtrainer/core/fast_paths.hpp"
#include "nshtrainer/support/error.hpp"

namespace nt {
namespace {

BatchOptions batching(const LoaderOptions& options) {
  return {options.batch_size, options.shuffle, options.drop_last, options.sizes};
}

}  // namespace

// Workers claim batch numbers in order, and the loop takes the results in that order.
class IndexedLoader::Stream final : public BatchStream {
 public:
  Stream(const IndexedLoader& loader, const Pass& pass)
      : build_(loader.build_),
        plan_(loader.samples_, batching(loader.options_), pass),
        most_ahead_(loader.options_.workers * loader.options_.prefetch),
        claimed_(pass.skip),
        taken_(pass.skip) {
    for (int64_t i = 0; i < loader.options_.workers; ++i) {
      workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    }
  }

  std::optional<Batch> next() override {
    if (taken_ >= plan_.size()) return std::nullopt;
    if (workers_.empty()) return build(taken_++);
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return built_.contains(taken_); });
    Built built = std::move(built_.extract(taken_++).mapped());
    changed_.notify_all();
    if (built.error) std::rethrow_exception(built.error);
    return std::move(built.batch);
  }

  std::vector<int64_t> indices() const override {
    const auto rows = plan_[taken_ - 1];
    return {rows.begin(), rows.end()};
  }

 private:
  struct Built {
    std::optional<Batch> batch;
    std::exception_ptr error;
  };

  Batch build(int64_t number) const {
    at::Generator random = at::detail::createCPUGenerator(plan_.seed(number));
    return build_(plan_[number], random);
  }

  void work(const std::stop_token& stop) {
    const SingleThreadScope one_core_each;
    std::unique_lock lock(mutex_);
    const auto has_room = [&] { return claimed_ < taken_ + most_ahead_; };
    while (changed_.wait(lock, stop, has_room) && !stop.stop_requested() &&
           claimed_ < plan_.size()) {
      const int64_t number = claimed_++;
      lock.unlock();
      Built built;
      try {
        built.batch = build(number);
      } catch (...) {
        built.error = std::current_exception();
      }
      lock.lock();
      built_.emplace(number, std::move(built));
      changed_.notify_all();
    }
  }

  const BuildBatch& build_;
  BatchPlan plan_;
  int64_t most_ahead_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  int64_t claimed_;
  int64_t taken_;
  std::map<int64_t, Built> built_;
  std::vector<std::jthread> workers_;  // Last, so that they are joined first.
};

IndexedLoader::IndexedLoader(int64_t samples, BuildBatch build, LoaderOptions options)
    : samples_(samples), build_(std::move(build)), options_(std::move(options)) {
  if (options_.workers < 0 || options_.prefetch < 1) {
    throw UsageError("a loader needs workers of at least 0 and prefetch of at least 1");
  }
}

std::optional<int64_t> IndexedLoader::size_of(const Shard& shard) const {
  return count_batches(shard.size(samples_), batching(options_));
}

std::unique_ptr<BatchStream> IndexedLoader::iterate(const Pass& pass) {
  return std::make_unique<Stream>(*this, pass);
}

}  // namespace nt

#include "nshtrainer/callbacks/throughput.hpp"

#include "nshtrainer/core/data_wait.hpp"
#include "nshtrainer/core/run.hpp"

namespace nt {

void ThroughputMonitor::mark() {
  marked_at_ = Clock::now();
  waited_at_mark_ = time_waiting_for_data();
}

void ThroughputMonitor::on_train_batch_end(Run& run, const StepOutput&, const Batch& batch,
                                           const BatchPosition& position) {
  window_.time += Clock::now() - marked_at_;
  window_.waiting += time_waiting_for_data() - waited_at_mark_;
  mark();
  ++window_.batches;
  const std::optional<int64_t> size = batch.size();
  window_.samples =
      size && window_.samples ? std::optional(*window_.samples + *size) : std::nullopt;

  const bool updated =
      run.is_last_batch() || (position.index + 1) % run.schedule().accumulate_grad_batches == 0;
  if (!updated || !run.is_logging_step()) return;
  const Window done = std::exchange(window_, {});
  const auto log_per_second = [&](const char* name, auto amount) {
    run.metrics().log(config_.prefix + name, static_cast<double>(amount) / done.time.count());
  };
  log_per_second("batches_per_second", done.batches);
  if (done.samples) log_per_second("samples_per_second", *done.samples * run.ranks().world_size);
  log_per_second("data_wait_fraction", done.waiting.count());
}

std::shared_ptr<Callback> ThroughputMonitorConfig::create(const RunSettings&) const {
  return std::make_shared<ThroughputMonitor>(*this);
}

void ThroughputMonitorConfig::describe(Fields<ThroughputMonitorConfig>& f) {
  f.tag("throughput_monitor");
  f.doc("Logs the speed of training, and the share of its time that is spent waiting for data.");
  f.add("prefix", &ThroughputMonitorConfig::prefix, "Put before each metric's name.");
}

}  // namespace nt

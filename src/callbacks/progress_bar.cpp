#include "nshtrainer/callbacks/progress_bar.hpp"

#include <algorithm>

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/console.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

constexpr Duration kRedrawInterval(0.1);
constexpr Duration kPlainLineInterval(30);
// Epochs that take less than this would flood the screen with summaries.
constexpr Duration kSummaryInterval(0.5);

std::optional<int64_t> batches_to_run(Run& run, Stage stage) {
  const int64_t sanity_batches = run.sanity_checking() ? run.schedule().num_sanity_val_steps : -1;
  int64_t total = 0;
  for (const auto& count : run.batch_counts(stage)) {
    if (sanity_batches >= 0) {
      total += std::min(count.value_or(sanity_batches), sanity_batches);
    } else if (count) {
      total += *count;
    } else {
      return std::nullopt;
    }
  }
  return total;
}

std::string format_rate(int64_t batches, double seconds) {
  const double rate = static_cast<double>(batches) / std::max(seconds, 1e-9);
  if (rate > 0 && rate < 1) return format_number(1 / rate, ".1f") + " s/it";
  return format_number(rate, rate < 100 ? ".1f" : ".0f") + " it/s";
}

std::string draw_bar(int64_t done, int64_t total, size_t width) {
  const size_t filled = width * done / std::max<int64_t>(total, 1);
  std::string bar;
  for (size_t cell = 0; cell < width; ++cell) bar += cell < filled ? "█" : "░";
  return bar;
}

std::vector<std::string> metric_parts(Run& run) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : run.metrics().progress_bar_metrics()) {
    parts.push_back(concat(printable(name), '=', format_number(value.value(), ".4g")));
  }
  return parts;
}

}  // namespace

// On a narrow screen the bar goes first, and then whole metrics from the right.
std::string ProgressBar::describe(Run& run, const Task& task, std::optional<size_t> width) {
  const double elapsed = Duration(Clock::now() - task.started).count();
  const double busy = elapsed - task.paused.count();
  const int64_t batches = task.done - task.first;
  std::vector<std::string> parts = {
      task.label, task.total ? concat(task.done, '/', *task.total) : concat(task.done),
      format_clock(elapsed), format_rate(batches, busy)};
  if (task.total && task.done < *task.total && batches > 0) {
    const double left =
        busy * static_cast<double>(*task.total - task.done) / static_cast<double>(batches);
    parts[2] = format_clock(left) + " left";
  }
  std::ranges::move(metric_parts(run), std::back_inserter(parts));
  if (!width) return join(parts, "  ");

  const auto used = [&] { return display_width(join(parts, "  ")); };
  while (parts.size() > 2 && used() >= *width) parts.pop_back();
  // The bar's width comes in coarse sizes, so that it holds still as the numbers change.
  const size_t room = std::min<size_t>((*width - std::min(*width, used() + 3)) / 10 * 10, 30);
  if (task.total && room > 0)
    parts.insert(parts.begin() + 1, draw_bar(task.done, *task.total, room));
  return join(parts, "  ");
}

void ProgressBar::advance(Run& run, Task& task) {
  ++task.done;
  const auto now = Clock::now();
  if (now - last_drawn_ < (redraws_ ? kRedrawInterval : kPlainLineInterval)) return;
  last_drawn_ = now;
  if (redraws_) {
    show_status(describe(run, task, console_width()));
  } else {
    print_line(describe(run, task, std::nullopt));
  }
}

void ProgressBar::on_train_start(Run&) {
  redraws_ = console_width().has_value();
  last_drawn_ = Clock::now();
  last_summary_.reset();
}

void ProgressBar::on_train_epoch_start(Run& run) {
  const int64_t done = run.progress().batches;
  training_ = {concat("Epoch ", run.current_epoch()), batches_to_run(run, Stage::train), done,
               done};
}

void ProgressBar::on_train_batch_end(Run& run, const StepOutput&, const Batch&,
                                     const BatchPosition&) {
  advance(run, training_);
}

void ProgressBar::on_train_epoch_end(Run& run) {
  Task finished = training_;
  finished.total = finished.done;
  withheld_summary_ = describe(run, finished, std::nullopt);
  const auto now = Clock::now();
  if (last_summary_ && now - *last_summary_ < kSummaryInterval) return;
  print_line(std::exchange(withheld_summary_, {}));
  last_summary_ = last_drawn_ = now;
}

void ProgressBar::on_train_end(Run&) {
  if (!withheld_summary_.empty()) print_line(std::exchange(withheld_summary_, {}));
  clear_status();
}

void ProgressBar::start_evaluation(Run& run) {
  constexpr PerStage<const char*> kLabels = {{"", "Validating", "Testing", "Predicting"}};
  const Stage stage = *run.stage();
  evaluation_ = {run.sanity_checking() ? "Sanity check" : kLabels[stage],
                 batches_to_run(run, stage)};
  if (run.entry() == Entry::fit && !run.sanity_checking()) return;
  redraws_ = console_width().has_value();
  last_drawn_ = Clock::now();
}

void ProgressBar::on_validation_batch_end(Run& run, const StepOutput&, const Batch&,
                                          const BatchPosition&) {
  advance(run, evaluation_);
}

void ProgressBar::on_test_batch_end(Run& run, const StepOutput&, const Batch&,
                                    const BatchPosition&) {
  advance(run, evaluation_);
}

void ProgressBar::on_predict_batch_end(Run& run, const StepOutput&, const Batch&,
                                       const BatchPosition&) {
  advance(run, evaluation_);
}

void ProgressBar::on_validation_end(Run&) {
  training_.paused += Clock::now() - evaluation_.started;
}

void ProgressBar::teardown(Run&, Entry) { clear_status(); }

void ProgressBar::on_exception(Run&, const std::exception_ptr&) { clear_status(); }

}  // namespace nt

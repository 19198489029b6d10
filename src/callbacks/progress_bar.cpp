#include "nshtrainer/callbacks/progress_bar.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/console.hpp"
#include "nshtrainer/support/error.hpp"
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

// The epoch's batches, or fewer if `max_steps` will end it early.
std::optional<int64_t> batches_to_train(Run& run) {
  const std::optional<int64_t> epoch = batches_to_run(run, Stage::train);
  const Schedule& schedule = run.schedule();
  if (!schedule.max_steps || !run.model().automatic_optimization()) return epoch;
  const int64_t window = schedule.accumulate_grad_batches;
  const int64_t steps_left = *schedule.max_steps - run.global_step();
  if (steps_left > std::numeric_limits<int32_t>::max()) return epoch;
  const int64_t last = (run.progress().batches / window + steps_left) * window;
  return std::min(last, epoch.value_or(last));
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

// Trailing zeros stay, so that the line holds still; whole numbers are shown whole.
std::string format_metric(double value) {
  const bool whole = value == std::trunc(value) || std::abs(value) >= 1000;
  return format_number(value, whole && std::abs(value) < 1e9 ? ".0f" : "#.4g");
}

std::vector<std::string> metric_parts(Run& run) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : run.metrics().progress_bar_metrics()) {
    parts.push_back(concat(printable(name), '=', format_metric(value.value())));
  }
  return parts;
}

// Breaks a line between its parts, where the screen would break it within a number.
std::string wrap_between_parts(std::string line, size_t width) {
  constexpr std::string_view kGap = "  ";
  for (size_t start = 0;;) {
    const std::string_view rest = std::string_view(line).substr(start);
    const std::string_view fitting = clip_to_width(rest, width);
    const size_t gap = fitting.rfind(kGap);
    if (fitting == rest || gap == std::string_view::npos || gap == 0) return line;
    line.insert(start + gap, "\n");
    start += gap + 1;
  }
}

}  // namespace

ProgressBar::ProgressBar(int64_t refresh_rate, bool leave)
    : refresh_rate_(refresh_rate), leave_(leave) {
  if (refresh_rate < 0) {
    throw UsageError(concat("refresh_rate must be 0 or more, but is ", refresh_rate));
  }
}

// On a narrow screen the bar goes first, then the rate, and then whole metrics from the right.
std::string ProgressBar::describe(Run& run, Task& task, std::optional<size_t> width) {
  const double elapsed = Duration(Clock::now() - task.started).count();
  const double busy = elapsed - task.paused.count();
  const int64_t batches = task.done - task.first;
  std::string count = concat(task.done);
  std::string time = format_clock(elapsed);
  if (task.total) {
    const std::string total = concat(*task.total);
    const size_t padding = std::max(total.size(), count.size()) - count.size();
    count = concat(std::string(padding, ' '), count, '/', total);
  }
  if (task.done < task.total && batches > 0) {
    const double share_left =
        static_cast<double>(*task.total - task.done) / static_cast<double>(batches);
    time = format_clock(busy * share_left) + " left";
  }
  std::vector<std::string> parts = {task.label, count};
  if (batches > 0) parts.insert(parts.end(), {time, format_rate(batches, busy)});
  std::ranges::move(metric_parts(run), std::back_inserter(parts));
  if (!width) return join(parts, "  ");

  const auto used = [&] { return display_width(join(parts, "  ")); };
  // The bar's width comes in coarse sizes and never grows, so that it holds still.
  const size_t room = (*width - std::min(*width, used() + 3)) / 10 * 10;
  task.bar_width = std::min(task.bar_width, room);
  if (batches > 0 && used() >= *width) parts.erase(parts.begin() + 3);
  while (parts.size() > 2 && used() >= *width) parts.pop_back();
  if (task.total && task.bar_width > 0) {
    parts.insert(parts.begin() + 1, draw_bar(task.done, *task.total, task.bar_width));
  }
  return join(parts, "  ");
}

void ProgressBar::draw(Run& run, Task& task) {
  last_drawn_ = Clock::now();
  if (redraws_) {
    show_status(describe(run, task, console_width()));
  } else {
    print_line(describe(run, task, std::nullopt));
  }
}

void ProgressBar::advance(Run& run, Task& task) {
  ++task.done;
  if (refresh_rate_ == 0 || task.done % refresh_rate_ != 0) return;
  const Duration interval = redraws_ ? kRedrawInterval : kPlainLineInterval;
  if (Clock::now() - last_drawn_ >= interval) draw(run, task);
}

void ProgressBar::print_summary() {
  if (withheld_summary_.empty()) return;
  const size_t width = console_width().value_or(withheld_summary_.size());
  print_line(wrap_between_parts(std::exchange(withheld_summary_, {}), width));
}

void ProgressBar::on_train_start(Run&) {
  redraws_ = refresh_rate_ > 0 && console_width().has_value();
  last_drawn_ = Clock::now();
  last_summary_.reset();
}

void ProgressBar::on_train_epoch_start(Run& run) {
  const int64_t done = run.progress().batches;
  training_ = {concat("Epoch ", run.current_epoch()), batches_to_train(run), done, done};
  // The first batch may be long in coming, and the screen should not look dead meanwhile.
  if (redraws_ && withheld_summary_.empty()) draw(run, training_);
}

void ProgressBar::on_train_batch_end(Run& run, const StepOutput&, const Batch&,
                                     const BatchPosition&) {
  advance(run, training_);
}

void ProgressBar::on_train_epoch_end(Run& run) {
  if (refresh_rate_ == 0) return;
  training_.total = training_.done;
  withheld_summary_ = describe(run, training_, std::nullopt);
  const auto now = Clock::now();
  if (!leave_ && last_summary_ && now - *last_summary_ < kSummaryInterval) return;
  print_summary();
  last_summary_ = last_drawn_ = now;
}

void ProgressBar::on_train_end(Run&) {
  print_summary();
  clear_status();
}

void ProgressBar::start_evaluation(Run& run) {
  constexpr PerStage<const char*> kLabels = {{"", "Validating", "Testing", "Predicting"}};
  const Stage stage = *run.stage();
  evaluation_ = {run.sanity_checking() ? "Sanity check" : kLabels[stage],
                 batches_to_run(run, stage)};
  if (run.entry() == Entry::fit && !run.sanity_checking()) return;
  redraws_ = refresh_rate_ > 0 && console_width().has_value();
  last_drawn_ = Clock::now();
  if (redraws_) draw(run, evaluation_);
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

void ProgressBar::on_validation_end(Run& run) {
  if (run.entry() != Entry::fit || run.sanity_checking()) clear_status();
  training_.paused += Clock::now() - evaluation_.started;
}

void ProgressBar::teardown(Run&, Entry) { clear_status(); }

void ProgressBar::on_exception(Run& run, const std::exception_ptr&) { on_train_end(run); }

}  // namespace nt

#include "nshtrainer/profilers/pytorch.hpp"

#include <algorithm>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"
#include "profilers/operator_table.hpp"

namespace nt {
namespace {

namespace kineto = torch::autograd::profiler;
using torch::profiler::impl::ActivityType;
using torch::profiler::impl::ProfilerState;
using TorchOptions = torch::profiler::impl::ProfilerConfig;

void require_known(std::string_view field, const std::string& word,
                   const std::vector<std::string>& known) {
  if (std::ranges::count(known, word) > 0) return;
  throw UsageError(
      concat(field, ": a C++ program has no ", in_quotes(word), "; ", suggest(word, known)));
}

TorchOptions torch_options(const PyTorchProfilerConfig& config) {
  const Dict& extra = config.additional_profiler_kwargs;
  for (const auto& item : extra) {
    require_known("additional_profiler_kwargs", item.first.as_string(),
                  {"record_shapes", "profile_memory"});
  }
  const auto flag = [&](const char* key) { return extra.contains(key) && extra.at(key).as_bool(); };
  TorchOptions options(config.emit_nvtx ? ProfilerState::NVTX : ProfilerState::KINETO);
  options.report_input_shapes = config.group_by_input_shapes || flag("record_shapes");
  options.profile_memory = flag("profile_memory");
  options.with_modules = config.record_module_names;
  return options;
}

class PyTorchProfiler final : public Profiler {
 public:
  PyTorchProfiler(const PyTorchProfilerConfig& config, ProfileOutput output)
      : config_(config), output_(std::move(output)), options_(torch_options(config)) {}

  void setup(const ProfiledEntry& entry) override {
    if (config_.emit_nvtx && !entry.device.is_cuda()) {
      throw UsageError("emit_nvtx needs a CUDA device");
    }
    activities_ = {ActivityType::CPU};
    if (entry.device.is_cuda()) activities_.insert(ActivityType::CUDA);
    batch_start_ = batch_start_action(entry.entry);
    batches_ = 0;
  }

  void start(std::string_view action) override {
    if (action == batch_start_) start_batch(batches_++);
    if (!recording_) return;
    auto range = std::make_unique<at::RecordFunction>(at::RecordScope::USER_SCOPE);
    if (range->isActive()) range->before(std::string(action));
    ranges_.emplace_back(action, std::move(range));
  }

  void stop(std::string_view action) override {
    const auto latest = std::ranges::find_if(
        ranges_.rbegin(), ranges_.rend(), [&](const auto& range) { return range.first == action; });
    if (latest != ranges_.rend()) ranges_.erase(std::next(latest).base());
  }

  void finish(const ProfiledEntry& entry) override {
    end_recording();
    const auto result = std::move(result_);
    if (!result || config_.emit_nvtx) return;
    if (config_.export_to_chrome) result->save(output_.path(entry, ".pt.trace.json"));
    const std::string key = config_.sort_by_key.value_or(
        entry.device.is_cuda() ? "self_device_time_total" : "cpu_time_total");
    output_.publish(entry, operator_table(result->events(), config_.group_by_input_shapes, key,
                                          config_.row_limit));
  }

 private:
  // NVTX ranges take no memory here, and the outside tool chooses which of them to keep.
  void start_batch(int64_t batch) {
    if (batch > 0 && config_.emit_nvtx) return;
    if (batch == kProfileWarmUp || batch == kProfileEnd) end_recording();
    if (batch != 0 && batch != kProfileWarmUp) return;
    result_.reset();
    kineto::prepareProfiler(options_, activities_);
    kineto::enableProfiler(options_, activities_);
    recording_ = true;
  }

  // A range points into its recording, and so must end first.
  void end_recording() {
    while (!ranges_.empty()) ranges_.pop_back();
    if (std::exchange(recording_, false)) result_ = kineto::disableProfiler();
  }

  PyTorchProfilerConfig config_;
  ProfileOutput output_;
  TorchOptions options_;
  std::set<ActivityType> activities_;
  std::string batch_start_;
  int64_t batches_ = 0;
  bool recording_ = false;
  std::vector<std::pair<std::string, std::unique_ptr<at::RecordFunction>>> ranges_;
  std::unique_ptr<kineto::ProfilerResult> result_;
};

}  // namespace

std::shared_ptr<Profiler> PyTorchProfilerConfig::create(const ProfileOutput& output) const {
  if (table_kwargs && !table_kwargs->empty()) {
    throw UsageError("table_kwargs are for Python's table of operators; unset them in C++");
  }
  if (sort_by_key) require_known("sort_by_key", *sort_by_key, operator_sort_keys());
  return std::make_shared<PyTorchProfiler>(*this, output);
}

void PyTorchProfilerConfig::describe(Fields<PyTorchProfilerConfig>& f) {
  using T = PyTorchProfilerConfig;
  f.tag("pytorch");
  f.doc("Records the operators of the third to fifth batches with PyTorch's profiler.");
  describe_profiler(f);
  f.add("group_by_input_shapes", &T::group_by_input_shapes, "Give each set of shapes its own row.");
  f.add("emit_nvtx", &T::emit_nvtx, "Mark every operator for Nsight, in place of a report.");
  f.add("export_to_chrome", &T::export_to_chrome, "Write a trace for Perfetto or Chrome.");
  f.add("row_limit", &T::row_limit, "The operators to list; -1 for all.").at_least(-1);
  f.add("sort_by_key", &T::sort_by_key, "The column to sort by, such as `self_cpu_time_total`.");
  f.add("record_module_names", &T::record_module_names,
        "Show which module ran each operator; in C++, only TorchScript modules say.");
  f.add("table_kwargs", &T::table_kwargs, "Arguments for PyTorch's `table`; only from Python.");
  f.add("additional_profiler_kwargs", &T::additional_profiler_kwargs,
        "Arguments for `torch.profiler.profile`; in C++, `record_shapes` and `profile_memory`.");
}

}  // namespace nt

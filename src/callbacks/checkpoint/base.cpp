#include "nshtrainer/callbacks/checkpoint/base.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>

#include "nshtrainer/checkpoint/file_name.hpp"
#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored);
}

bool is_whole(const SavedCheckpoint& saved) {
  try {
    return verify_checkpoint(saved.path);
  } catch (const IoError&) {
    return false;
  }
}

// A copy that stands in for a link has the metadata of the file that it is a copy of.
bool is_original(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(path))) return false;
  try {
    return CheckpointMetadata::from_ckpt_path(path).checkpoint_filename == path.filename();
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

Ranking by_metric(MetricConfig metric) {
  return [metric = std::move(metric)](const CheckpointMetadata& a, const CheckpointMetadata& b) {
    const auto score = [&](const CheckpointMetadata& m) {
      return m.metric(metric.monitor).value_or(NAN);
    };
    return !metric.is_better(score(b), score(a));
  };
}

CheckpointBase::CheckpointBase(CheckpointOptions options) : options_(std::move(options)) {}

bool CheckpointBase::may_save(Run& run) {
  return run.entry() == Entry::fit && !run.sanity_checking() && !run.settings().fast_dev_run &&
         run.checkpoints().ready();
}

// By then the schedulers and early stopping have seen the results too.
bool CheckpointBase::ends_epoch(const Run& run) {
  return run.is_last_batch() || run.progress().cut_short;
}

void CheckpointBase::find_earlier(Run& run) {
  kept_.clear();
  std::vector<SavedCheckpoint> found = list_checkpoints(options_.folder);
  // Local time can go backwards, but it is all that nshtrainer 1.5 wrote.
  std::ranges::stable_sort(found, {}, [](const auto& saved) {
    return std::tie(saved.metadata->unix_time, saved.metadata->checkpoint_timestamp);
  });
  for (SavedCheckpoint& saved : found) {
    if (saved.metadata->run_id == run.settings().id) insert(std::move(saved));
  }
}

void CheckpointBase::on_fit_start(Run& run) {
  first_step_ = run.global_step();
  if (run.settings().fast_dev_run) return;
  if (run.is_global_zero() && options_.link && is_original(*options_.link)) {
    warn(concat(options_.link->string(), " is a checkpoint of its own, so it is left as it is and ",
                "will not lead to this run's, which are in ", options_.folder.string()));
    options_.link.reset();
  }
  if (kept_.empty() || options_.topk == 0) return;
  const int64_t places = std::min(options_.topk.value_or(std::ssize(kept_)), std::ssize(kept_));
  const bool unfinished = places < std::ssize(kept_) || link_lags();
  // The run may have had to resume from a file that would now be pruned.
  if (unfinished && !std::ranges::all_of(std::span(kept_).first(places), is_whole)) return;
  Destination top{.path = kept_.front().path, .prune = drop_surplus()};
  if (unfinished && options_.link) top.link = {*options_.link, top.path};
  run.checkpoints().complete(std::move(top));
}

// A link to another run's file is not behind.
bool CheckpointBase::link_lags() const {
  if (!options_.link) return false;
  const auto is_linked = [&](const auto& saved) {
    return is_same_file(*options_.link, saved.path);
  };
  if (is_linked(kept_.front())) {
    return !is_same_file(metadata_path(*options_.link), metadata_path(kept_.front().path));
  }
  return !std::filesystem::exists(*options_.link) || std::ranges::any_of(kept_, is_linked);
}

std::vector<std::filesystem::path> CheckpointBase::drop_surplus() {
  std::vector<std::filesystem::path> dropped;
  for (; options_.topk && std::ssize(kept_) > *options_.topk; kept_.pop_back()) {
    dropped.push_back(kept_.back().path);
  }
  return dropped;
}

size_t CheckpointBase::rank_of(const CheckpointMetadata& candidate) const {
  if (!options_.ranking) return 0;
  const auto holds_place = [&](const SavedCheckpoint& saved) {
    return !options_.ranking(candidate, *saved.metadata);
  };
  return std::ranges::partition_point(kept_, holds_place) - kept_.begin();
}

void CheckpointBase::insert(SavedCheckpoint checkpoint) {
  checkpoint.metadata->environment = {};
  checkpoint.metadata->hparams = {};
  const size_t rank = rank_of(*checkpoint.metadata);
  kept_.insert(kept_.begin() + static_cast<ptrdiff_t>(rank), std::move(checkpoint));
}

// A killed process may have saved steps that the resumed one takes again.
bool CheckpointBase::is_replay_of(const CheckpointMetadata& candidate,
                                  const CheckpointMetadata& saved) const {
  const bool found_on_disk = !saved.checkpoint_checksum.empty();
  return found_on_disk && saved.global_step > first_step_ &&
         saved.global_step == candidate.global_step &&
         !(options_.ranking && options_.ranking(saved, candidate));
}

// A name is reused only where its file is about to be pruned anyway, or is saved anew.
std::filesystem::path CheckpointBase::path_for(const CheckpointMetadata& candidate,
                                               const Checkpoints& checkpoints) const {
  Dict values = candidate.metrics;
  values["train_duration"] = format_duration_for_name(Clock::now() - built_);
  const std::string stem = format_file_name(options_.filename, values, options_.label_values);
  for (int64_t version = 0;; ++version) {
    auto path = options_.folder / concat(stem, version > 0 ? concat("-v", version) : "", ".ckpt");
    const auto own = std::ranges::find(kept_, path, &SavedCheckpoint::path);
    const bool displaced = options_.topk && own - kept_.begin() + 1 >= *options_.topk;
    const bool free = own == kept_.end() ? !checkpoints.is_taken(path)
                                         : displaced || is_replay_of(candidate, *own->metadata);
    if (free || !options_.version_names) return path;
  }
}

void CheckpointBase::save_checkpoints(Run& run) {
  if (!may_save(run)) return;
  // Rank 0 decides for all, since every rank takes part in a save.
  Collectives& peers = run.collectives();
  run.metrics().synchronize();
  CheckpointMetadata candidate = run.checkpoints().describe();
  // At the end of a fit, the current epoch is one that never ran.
  const bool ended = run.progress().phase == Phase::between_epochs && candidate.epoch > 0;
  candidate.metrics.update({{"epoch", candidate.epoch - ended}, {"step", candidate.global_step}});
  if (peers.decide(options_.topk && std::cmp_greater_equal(rank_of(candidate), *options_.topk)))
    return;
  if (peers.decide(!kept_.empty()) && run.checkpoints().diverged()) {
    if (run.is_global_zero() && !std::exchange(warned_of_divergence_, true)) {
      warn(concat("the weights are not finite at step ", candidate.global_step, ", so ",
                  kept_.front().path.string(), " is kept in their place"));
    }
    return;
  }
  // Whoever hears of the last file must not find the next one listed.
  run.checkpoints().finish_earlier();
  Destination destination{
      peers.broadcast(path_for(candidate, run.checkpoints()).string()).as_string()};
  std::erase_if(kept_,
                [&](const SavedCheckpoint& saved) { return saved.path == destination.path; });
  insert({destination.path, candidate});
  destination.prune = drop_surplus();
  if (options_.link) destination.link = {*options_.link, kept_.front().path};
  request(run, std::move(destination));
}

void CheckpointBase::request(Run& run, Destination destination) {
  writer_ = run.checkpoints().weak_from_this();
  run.checkpoints().request(std::move(destination), options_.weights_only);
}

const std::vector<SavedCheckpoint>& CheckpointBase::kept() {
  if (const auto writer = writer_.lock()) writer->wait();
  return kept_;
}

std::vector<std::filesystem::path> CheckpointBase::checkpoints_named(Run&,
                                                                     std::string_view keyword) {
  const bool wanted = keyword == "any" || keyword == (options_.ranking ? "best" : "last");
  if (!wanted || (options_.weights_only && keyword == "any")) return {};
  std::vector<std::filesystem::path> paths;
  for (const SavedCheckpoint& saved : kept()) paths.push_back(saved.path);
  // In a folder that the user named, the link may lead to a run with another id.
  if (paths.empty() && options_.link && std::filesystem::exists(*options_.link)) {
    paths.push_back(*options_.link);
  }
  return paths;
}

}  // namespace nt

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"
#include "nshtrainer/support/user_path.hpp"
#include "trainer/checkpointer.hpp"
#include "trainer/requeue_files.hpp"

namespace nt {

std::vector<std::filesystem::path> Trainer::Checkpointer::paths_named(std::string_view keyword) {
  std::vector<std::filesystem::path> paths;
  for (const auto& callback : Callbacks(trainer_.callbacks())) {
    std::ranges::copy(callback->checkpoints_named(trainer_, keyword), std::back_inserter(paths));
  }
  return paths;
}

Dict Trainer::Checkpointer::read(const std::filesystem::path& path) {
  LoadedState content = store_.load(path);
  if (!content.state.is_dict()) throw IoError(concat(path.string(), " is not a checkpoint"));
  for (const std::string& skipped : content.skipped)
    warn(concat(path.string(), ": passed over ", skipped));
  loaded = path;
  inform("restoring from " + path.string());
  return std::move(content.state.as_dict());
}

std::vector<std::filesystem::path> Trainer::Checkpointer::paths_by_age() {
  std::vector<std::filesystem::path> paths = requeue_checkpoints(trainer_.settings().folder);
  for (const char* keyword : {"last", "any"}) {
    std::ranges::copy_if(paths_named(keyword), std::back_inserter(paths),
                         [](const auto& path) { return std::filesystem::exists(path); });
  }
  std::ranges::stable_sort(paths, std::greater(),
                           [](const auto& path) { return std::filesystem::last_write_time(path); });
  return paths;
}

Dict Trainer::Checkpointer::read_first_intact(const std::vector<std::filesystem::path>& paths) {
  for (size_t i = 0; i + 1 < paths.size(); ++i) {
    try {
      return read(paths[i]);
    } catch (const IoError& error) {
      warn(concat(error.what(), "; trying an earlier checkpoint"));
    }
  }
  // If this fails too, starting afresh would throw away a run that might yet be recovered.
  return read(paths.back());
}

std::optional<Dict> Trainer::Checkpointer::load(const std::string& source, bool restarted) {
  loaded.reset();
  std::optional<Dict> checkpoint;
  if (trainer_.is_global_zero()) checkpoint = choose_and_read(source, restarted);
  const Value path = trainer_.collectives().broadcast(loaded ? loaded->string() : Value());
  if (!checkpoint && !path.is_null()) checkpoint = read(path.as_string());
  return checkpoint;
}

std::optional<Dict> Trainer::Checkpointer::choose_and_read(const std::string& source,
                                                           bool restarted) {
  if (restarted) {
    if (const auto paths = paths_by_age(); !paths.empty()) return read_first_intact(paths);
  }
  if (source == "none") return std::nullopt;
  if (source != "last" && source != "best") {
    // A file that the user named stays, though the one behind a link is pruned as usual.
    const std::filesystem::path path = user_path(source);
    if (!std::filesystem::is_symlink(path)) protected_ = std::filesystem::weakly_canonical(path);
    return read(path);
  }
  std::vector<std::filesystem::path> paths = paths_named(source);
  if (source == "best" && paths.empty() && !trainer_.settings().primary_metric) {
    inform("no metric ranks this run's checkpoints, so the latest stands in for the best");
    paths = paths_named("last");
  }
  if (source == "best" && !paths.empty()) return read(paths.front());
  if (source == "last") {
    for (auto& path : paths_named("any")) {
      if (std::ranges::count(paths, path) == 0) paths.push_back(std::move(path));
    }
  }
  if (!paths.empty()) return read_first_intact(paths);
  if (source == "last" && trainer_.entry() == Entry::fit) return std::nullopt;
  throw UsageError(
      concat("this run has no ", source,
             " checkpoint; pass a model and no ckpt_path to use its weights as they are"));
}

}  // namespace nt

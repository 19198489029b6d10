#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <thread>

#include "checkpoint/fixtures.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt::test {

// Writes only once it is let through.
struct GatedIO : CheckpointIO {
  void write(const Value& state, const ByteSink& sink) override {
    if (writes++ == 0) entered.set_value();
    opened.wait();
    CheckpointIO::write(state, sink);
  }
  int writes = 0;
  std::promise<void> entered;
  std::promise<void> gate;
  std::future<void> opened = gate.get_future();
};

// Makes writes past a size fail, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  rlimit before_{};
  void (*handler_)(int);
};

class Store : public ::testing::Test {
 protected:
  // Keeps one checkpoint in `last/`, behind `last.ckpt`.
  void save_last(CheckpointStore& store, int64_t step, const std::string& name,
                 int64_t elements = 4) const {
    store.wait();
    const fs::path path = folder_.path() / "last" / name;
    Destination destination{path, CheckpointLink{last_, path}};
    for (const auto& old : list_checkpoints(path.parent_path())) {
      destination.prune.push_back(old.path);
    }
    store.save(state_at(step, elements), {destination}, CheckpointMetadata{.global_step = step});
  }

  void survive_kills(const std::function<std::string(int64_t)>& name_at) const {
    const Captured quiet;
    const char* requested = std::getenv("NSHTRAINER_TEST_KILLS");
    const int kills = requested != nullptr ? std::stoi(requested) : 40;
    CheckpointStore store;
    save_last(store, 0, name_at(0));
    store.wait();
    for (int kill = 0; kill < kills; ++kill) {
      const int64_t before = step_in(last_);
      // However slow the disk is, every eighth child completes a save before its time runs.
      const int64_t saves = kill % 8 == 0 ? 1 : 0;
      const pid_t child = fork();
      ASSERT_GE(child, 0);
      if (child == 0) {
        for (int64_t step = before + 1;; ++step) {
          if (step == before + 1 + saves) {
            store.wait();
            std::raise(SIGSTOP);
          }
          save_last(store, step, name_at(step));
        }
      }
      int status = 0;
      waitpid(child, &status, WUNTRACED);
      ASSERT_TRUE(WIFSTOPPED(status));
      ::kill(child, SIGCONT);
      std::this_thread::sleep_for(std::chrono::microseconds(kill * 7919 % 30'000));
      ::kill(child, SIGKILL);
      waitpid(child, &status, 0);
      ASSERT_EQ(WTERMSIG(status), SIGKILL);
      ASSERT_TRUE(verify_checkpoint(last_));
      ASSERT_GE(step_in(last_), before + saves);
      ASSERT_EQ(step_in(last_), CheckpointMetadata::from_ckpt_path(last_).global_step);
    }
    save_last(store, 0, "end.ckpt");
    store.wait();
    EXPECT_THAT(names_in(folder_.path()), ElementsAre("last", "last.ckpt", "last.metadata.json"));
    EXPECT_THAT(names_in(folder_.path() / "last"), ElementsAre("end.ckpt", "end.metadata.json"));
  }

  TempFolder folder_;
  fs::path last_ = folder_.path() / "last.ckpt";
  std::shared_ptr<GatedIO> gated_ = std::make_shared<GatedIO>();
};

TEST_F(Store, WritesOneSnapshotOnceWhileTrainingGoesOn) {
  CheckpointStore store(std::make_shared<BackgroundCheckpointIO>(gated_));
  const Value state = state_at(5);
  const fs::path best = folder_.path() / "best/a.ckpt";
  store.save(state, {{best}, {last_}}, CheckpointMetadata{});
  as_tensor(state.at("a")).add_(1);
  EXPECT_TRUE(store.take_finished().empty());
  EXPECT_FALSE(fs::exists(best));
  EXPECT_TRUE(store.is_writing(best));
  EXPECT_FALSE(store.is_writing(folder_.path() / "best/b.ckpt"));
  gated_->gate.set_value();
  store.wait();

  const auto finished = store.take_finished();
  ASSERT_EQ(finished.size(), 2);
  for (const SavedCheckpoint& saved : finished) {
    EXPECT_TRUE(verify_checkpoint(saved.path));
    EXPECT_EQ(step_in(saved.path), 5);
    EXPECT_EQ(saved.metadata->checkpoint_filename, saved.path.filename());
  }
  EXPECT_EQ(gated_->writes, 1);
  EXPECT_TRUE(store.take_finished().empty());
}

TEST_F(Store, SnapshotsOfAnySizeGiveTheSameFileAsTheStateItself) {
  CheckpointStore store;
  for (const int64_t size : {0, 100'000, 10, 200'000}) {
    const at::Tensor base = at::full({size, 2}, 1.5).cumsum(0);
    const Value state = List{base, base.t(), base.select(1, 1), base.to(c10::kHalf)};
    store.save(state, {{last_}});
    store.wait();
    EXPECT_TRUE(read_file(last_) == file_bytes(state)) << size;
  }
}

TEST_F(Store, PrunesTheOldFileButNeverTheOneJustWritten) {
  CheckpointStore store;
  save_last(store, 1, "a.ckpt");
  save_last(store, 2, "b.ckpt");
  save_last(store, 3, "b.ckpt");
  EXPECT_EQ(store.load(last_).state.at("step").as_int(), 3);
  EXPECT_THAT(names_in(folder_.path() / "last"), ElementsAre("b.ckpt", "b.metadata.json"));
  EXPECT_EQ(store.take_finished().size(), 3);
}

TEST_F(Store, AFailedWriteReachesTheCallerAndKeepsTheEarlierCheckpoint) {
  CheckpointStore store;
  save_last(store, 1, "a.ckpt");
  for (const char* name : {"a.ckpt", "b.ckpt"}) {
    const FileSizeLimit limit(50'000);
    save_last(store, 2, name, 10'000);
    EXPECT_THAT(error_of<IoError>([&] { store.wait(); }),
                AllOf(HasSubstr(name), HasSubstr("File too large")));
  }
  EXPECT_EQ(step_in(last_), 1);
  EXPECT_THAT(names_in(folder_.path() / "last"), ElementsAre("a.ckpt", "a.metadata.json"));
  EXPECT_EQ(store.take_finished().size(), 1);
}

TEST_F(Store, AnErrorThatNobodyWaitedForIsReported) {
  const Captured captured;
  write_file(folder_.path() / "file", "");
  CheckpointStore().save(state_at(1), {{folder_.path() / "file/a.ckpt"}});
  EXPECT_THAT(captured.warnings, ElementsAre(HasSubstr("not saved")));
}

TEST_F(Store, MetadataThatCannotBeWrittenOnlyWarnsAndNothingIsPruned) {
  const Captured captured;
  CheckpointStore store;
  const fs::path old = folder_.path() / "old.ckpt";
  store.save(state_at(1), {{old}, {last_}}, CheckpointMetadata{});
  store.wait();
  {
    const FileSizeLimit limit(50'000);
    store.save(state_at(2), {{.path = last_, .prune = {old}}},
               CheckpointMetadata{.name = std::string(60'000, 'x')});
    store.wait();
  }
  EXPECT_THAT(captured.warnings, ElementsAre(HasSubstr("File too large")));
  EXPECT_EQ(step_in(last_), 2);
  EXPECT_EQ(step_in(old), 1);
}

TEST_F(Store, AForkedChildNeitherWaitsForNorSpoilsItsParentsSave) {
  auto store = std::make_unique<CheckpointStore>(std::make_shared<BackgroundCheckpointIO>(gated_));
  store->save(state_at(7), {{last_}}, CheckpointMetadata{});
  gated_->entered.get_future().wait();
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    store.reset();
    CheckpointStore().save(state_at(8), {{folder_.path() / "child.ckpt"}});
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  gated_->gate.set_value();
  store->wait();
  EXPECT_EQ(status, 0);
  EXPECT_EQ(step_in(last_), 7);
  EXPECT_EQ(step_in(folder_.path() / "child.ckpt"), 8);
}

TEST_F(Store, LastSurvivesKillsWhenEachSaveHasANewName) {
  survive_kills([](int64_t step) { return concat("step", step, ".ckpt"); });
}

TEST_F(Store, LastSurvivesKillsWhenEachSaveOverwritesTheLast) {
  survive_kills([](int64_t) { return "same.ckpt"; });
}

}  // namespace nt::test

#pragma once

#include <concepts>
#include <initializer_list>
#include <memory>
#include <optional>
#include <vector>

#include "nshtrainer/core/batch.hpp"
#include "nshtrainer/core/stage.hpp"

namespace nt {

/// One rank's share of a dataset: every `count`th sample of an order that all ranks have in common.
struct Shard {
  int64_t index = 0;
  int64_t count = 1;
  /// Repeat samples so that all shares have one length.
  bool padded = false;
  /// With the epoch, this decides a shuffled order.
  uint64_t seed = 0;

  /// The length of this share of `samples`.
  int64_t size(int64_t samples) const {
    return (samples + count - 1 - (padded ? 0 : index)) / count;
  }
};

/// What one pass over a loader is for.
struct Pass {
  int64_t epoch = 0;
  /// Batches that an earlier run has used, and that this pass leaves out.
  int64_t skip = 0;
  /// False when overfitting, which needs the same batches every epoch.
  bool may_shuffle = true;
  /// A loader that has no indices to share out must split its data by this itself.
  Shard shard;
};

/// The batches of one pass.
class NT_API BatchStream {
 public:
  virtual ~BatchStream() = default;

  /// The next batch, or nothing at the end.
  virtual std::optional<Batch> next() = 0;

  /// The dataset indices of the batch that `next` last gave; empty if they are unknown.
  virtual std::vector<int64_t> indices() const { return {}; }
};

/// A source of batches that can be passed over again and again.
class NT_API DataLoader {
 public:
  virtual ~DataLoader() = default;

  /// The batches in a pass, or nothing if that is unknown or endless.
  virtual std::optional<int64_t> size() const = 0;

  /// The same for one rank's share.
  virtual std::optional<int64_t> size_of(const Shard&) const { return size(); }
  /// Whether a pass is sure to be as long as `size` says, which a stream's need not be.
  virtual bool size_is_exact() const { return true; }

  /// Starts a pass. Its order may depend on torch's global generator as it stands now.
  virtual std::unique_ptr<BatchStream> iterate(const Pass& pass) = 0;

  /// Whatever, besides the global generators and `Pass`, decides the batches to come; or null.
  virtual Value state_dict() const { return {}; }
  /// Restores what `state_dict` gave, before the pass that a resumed run starts with.
  virtual void load_state_dict(const Value&) {}
  /// Why a pass that skips batches may differ from an unbroken one; empty if it cannot.
  virtual std::string resume_caveat() const { return {}; }
};

/// The loaders of one stage: none, one or several. A loader given by reference is not owned.
class Loaders {
 public:
  /// One loader, borrowed, moved in or shared.
  struct Item {
    Item(DataLoader& borrowed) : loader(std::shared_ptr<void>(), &borrowed) {}
    template <std::derived_from<DataLoader> T>
    Item(T&& moved) : loader(std::make_shared<T>(std::forward<T>(moved))) {}
    template <std::derived_from<DataLoader> T>
    Item(std::shared_ptr<T> shared) : loader(std::move(shared)) {}

    std::shared_ptr<DataLoader> loader;
  };

  Loaders() = default;
  Loaders(std::initializer_list<Item> items) : items_(items) {}
  template <std::convertible_to<Item> T>
  Loaders(T&& loader) : items_{Item(std::forward<T>(loader))} {}

  /// Adds a loader.
  void add(Item item) { items_.push_back(std::move(item)); }
  /// The number of loaders.
  size_t size() const { return items_.size(); }
  /// Whether there are none.
  bool empty() const { return items_.empty(); }
  /// The loader at `index`.
  DataLoader& operator[](size_t index) const { return *items_[index].loader; }

 private:
  std::vector<Item> items_;
};

/// Supplies each stage's loaders. A model or a data module overrides those that it has.
class NT_API DataSource {
 public:
  virtual ~DataSource() = default;

  /// Downloads or preprocesses data, once per machine, before `setup`.
  virtual void prepare_data() {}
  /// Whether each machine runs `prepare_data`, or only the first.
  virtual bool prepare_data_per_node() const { return true; }
  /// The loader to train on.
  virtual Loaders train_dataloader() { return {}; }
  /// The loaders to validate on.
  virtual Loaders val_dataloader() { return {}; }
  /// The loaders to test on.
  virtual Loaders test_dataloader() { return {}; }
  /// The loaders to predict on.
  virtual Loaders predict_dataloader() { return {}; }

  /// The loaders of any stage.
  Loaders loaders(Stage stage);
};

/// A run's data, kept apart from its model.
class NT_API DataModule : public DataSource {
 public:
  /// Builds the datasets that an entry point needs.
  virtual void setup(Entry) {}
  /// Releases them.
  virtual void teardown(Entry) {}
  /// Called when an entry point fails.
  virtual void on_exception(const std::exception_ptr&) {}

  /// The name under which checkpoints hold this module's state.
  virtual std::string state_key() const;
  /// The settings that loggers and checkpoints record, or null.
  virtual Value hyperparameters() const { return {}; }
  /// What a checkpoint should hold, or null.
  virtual Value state_dict() const { return {}; }
  /// Restores what `state_dict` gave.
  virtual void load_state_dict(const Value&) {}
};

}  // namespace nt

#pragma once

#include "trainer/fixture.hpp"

namespace nt::test {

/// Gathers what `report` gives on each rank, at the end of every entry point.
struct FromEachRank : Callback {
  explicit FromEachRank(std::function<Value(nt::Run&)> function) : report(std::move(function)) {}
  void teardown(nt::Run& run, Entry) override {
    values = run.collectives().all_gather_object(report(run));
  }
  std::function<Value(nt::Run&)> report;
  List values;
};

inline std::vector<double> numbers_in(const Value& list) {
  return from_value<std::vector<double>>(list);
}

/// The other ranks are forked from the test, which is rank 0.
class SeveralRanks : public TrainerTest {
 protected:
  TrainerConfig on(int64_t ranks, TrainerConfig config = {}) const {
    config.devices = ranks;
    if (!config.strategy) {
      config.strategy = StrategyConfig(
          DDPStrategyConfig{.start_method = StartMethod::fork, .timeout = Duration(60)});
    }
    config.num_sanity_val_steps = 0;
    return local(config);
  }

  /// Fits, and returns what `report` gave on each rank.
  static List fit_and_ask(const TrainerConfig& config, Probe& model, Loaders train,
                          std::function<Value(nt::Run&)> report, Loaders validation = {}) {
    const auto asker = std::make_shared<FromEachRank>(std::move(report));
    Trainer(config, {.callbacks = {asker}}).fit(model, std::move(train), std::move(validation));
    return asker->values;
  }

  List weights_after(const TrainerConfig& config, Loaders train) {
    return fit_and_ask(config, model_, std::move(train), [&](nt::Run&) { return model_.value(); });
  }

  int64_t rank() const { return model_.run().ranks().global; }
};

}  // namespace nt::test

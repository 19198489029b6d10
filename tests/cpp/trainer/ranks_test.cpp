#include <ATen/ops/rand.h>

#include "nshtrainer/data/stream_loader.hpp"
#include "trainer/ranks_fixture.hpp"

namespace nt::test {
namespace {

using ::testing::UnorderedElementsAreArray;

// Its length depends on the rank that reads it.
StreamLoader stream_for(const Probe& model, const std::vector<int>& lengths) {
  return StreamLoader([&model, lengths]() -> StreamLoader::Next {
    return [left = lengths.at(model.run().ranks().global)]() mutable -> std::optional<Batch> {
      if (left == 0) return std::nullopt;
      const at::Tensor data = at::ones({1}) * left--;
      return Batch(Example{data, data});
    };
  });
}

}  // namespace

TEST_F(SeveralRanks, EndWithTheWeightsOfOneProcessOnTheCombinedBatch) {
  const auto fit = [&](int64_t ranks) {
    Probe model;
    model.train = [&](const Example& b, int64_t) { return (model.weight - b.data).sin().mean(); };
    return fit_and_ask(on(ranks, {.max_epochs = 2, .accumulate_grad_batches = 2}), model,
                       values(range(30), {.batch_size = 6 / ranks}),
                       [&](nt::Run&) { return model.value(); });
  };
  const double expected = fit(1)[0].as_double();
  for (const int64_t ranks : {2, 3}) {
    const List weights = fit(ranks);
    EXPECT_NEAR(weights[0].as_double(), expected, 1e-5);
    EXPECT_EQ(weights, List(ranks, weights[0]));
  }
}

TEST_F(SeveralRanks, CountAsMuchAsTheirLossWeights) {
  model_.train = [&](const Example& batch, int64_t) {
    return StepOutput((model_.weight * batch.data).mean(), std::array{1, 3, 0}.at(rank()));
  };
  EXPECT_EQ(weights_after(on(3), values({4, 0, NAN})), List(3, -1.0));
}

TEST_F(SeveralRanks, NeedNotAllHaveAGradient) {
  const at::Tensor rare = model_.register_parameter("rare", at::zeros({1}));
  const at::Tensor unused = model_.register_parameter("unused", at::zeros({1}));
  model_.train = [&](const Example&, int64_t index) -> StepOutput {
    if (rank() == 0) return index == 0 ? StepOutput() : StepOutput(model_.weight.sum());
    return (model_.weight + rare).sum();
  };
  // With no room in a bucket, each gradient is sent as soon as it is ready.
  const DDPStrategyConfig small{.start_method = StartMethod::fork, .bucket_cap_mb = 0};
  EXPECT_EQ(weights_after(on(2, {.strategy = StrategyConfig(small)}), values(range(4))),
            List(2, -2.0));
  EXPECT_EQ(rare.item<double>(), -1.5);
  EXPECT_FALSE(unused.grad().defined());
}

TEST_F(SeveralRanks, KeepTheirGradientsToThemselvesWithinAWindow) {
  std::vector<double> gradients;
  const auto note = [&](nt::Run&) { gradients.push_back(model_.weight.grad().item<double>()); };
  Trainer(on(2, {.accumulate_grad_batches = 2}), after_batch(note))
      .fit(model_, values({2, 4, 6, 8}));
  EXPECT_THAT(gradients, ElementsAre(1, 5));
}

TEST_F(SeveralRanks, ShareOutTheSamplesInANewOrderEachEpoch) {
  const List seen =
      fit_and_ask(on(2, {.max_epochs = 3}), model_, values(range(8), {.shuffle = true}),
                  [&](nt::Run&) { return to_value(model_.seen); });
  std::set<std::vector<double>> orders;
  for (int epoch = 0; epoch < 3; ++epoch) {
    std::vector<double> order;
    for (const Value& own : seen) {
      std::copy_n(numbers_in(own).begin() + 4L * epoch, 4, std::back_inserter(order));
    }
    EXPECT_THAT(order, UnorderedElementsAreArray(range(8)));
    orders.insert(order);
  }
  EXPECT_EQ(orders.size(), 3);
}

TEST_F(SeveralRanks, CountEachEvaluationSampleOnce) {
  for (const int64_t ranks : {1, 2, 3}) {
    EXPECT_EQ(Trainer(on(ranks)).validate(model_, values({10, 0, 0, 0, 0}))[0].at("val/loss"), 2);
  }
}

TEST_F(SeveralRanks, RefuseACollectiveInUnevenStepsUnlessPadded) {
  model_.validate = [&](const Example& batch) {
    model_.log("sum", model_.run().collectives().reduce(batch.data.sum(), Reduction::sum));
  };
  EXPECT_THAT(error_of([&] { Trainer(on(2)).validate(model_, values({1, 2, 3})); }),
              HasSubstr("pad_evaluation_shards"));
  Trainer padded(on(2, {.pad_evaluation_shards = true}));
  EXPECT_EQ(padded.validate(model_, values({1, 2, 3}))[0].at("sum"), 3.5);
}

TEST_F(SeveralRanks, MatchMetricsByName) {
  model_.validate = [&](const Example&) {
    using Logged = std::vector<std::pair<const char*, double>>;
    const Logged logged =
        rank() == 0 ? Logged{{"a", 1}, {"b", 10}} : Logged{{"b", 20}, {"a", 3}, {"c", 7}};
    for (const auto& [name, value] : logged) model_.log(name, value);
    model_.log("own", 5 + rank(), {.rank_zero_only = true});
    model_.log("most", rank(), {.reduce_fx = Reduction::max});
  };
  EXPECT_EQ(Trainer(on(2)).validate(model_, values({0, 0}))[0],
            (Numbers{{"a", 2}, {"b", 15}, {"c", 7}, {"own", 5}, {"most", 1}}));
}

TEST_F(SeveralRanks, EndAnEpochWithTheShortestStream) {
  const auto report = [&](nt::Run& run) {
    return List{model_.value(), model_.seen.size(), run.metrics().require("val/loss", "the test")};
  };
  EXPECT_EQ(fit_and_ask(on(2), model_, stream_for(model_, {3, 2}), report, values({7})),
            List(2, List{-4.0, 2, 7.0}));

  model_.seen.clear();
  const List within_a_window = fit_and_ask(
      on(2, {.id = "windows", .val_check_interval = int64_t{1}, .accumulate_grad_batches = 4}),
      model_, stream_for(model_, {20, 6}), report, values({7}));
  EXPECT_EQ(within_a_window, List(2, List{-4.0 - 11.5 - 8.5, 6, 7.0}));
}

TEST_F(SeveralRanks, StopTogetherWhenOneAsks) {
  model_.train = [&](const Example&, int64_t index) {
    if (rank() == 1 && index == 2) model_.run().request_stop();
    return model_.weight.sum();
  };
  EXPECT_EQ(weights_after(on(2), values(range(20))), List(2, -3.0));
}

TEST_F(SeveralRanks, FollowRankZeroOnWhichCheckpointIsBest) {
  struct Scorer : Callback {
    void on_validation_epoch_end(nt::Run& run) override {
      run.metrics().log("score", run.is_global_zero() ? -run.current_epoch() : run.current_epoch());
    }
  };
  Trainer trainer(on(2, {.primary_metric = MetricConfig{"score", Mode::max}, .max_epochs = 3}),
                  {.callbacks = {std::make_shared<Scorer>()}});
  trainer.fit(model_, values({1, 1}), values({0, 0}));
  trainer.validate(model_, values({0, 0}), {.ckpt_path = "best"});
  EXPECT_EQ(model_.value(), -1);
}

TEST_F(SeveralRanks, ResumeExactlyWithinAWindow) {
  const auto fit = [&](const TrainerConfig& config) {
    Probe model;
    model.train = [&](const Example& batch, int64_t) {
      model.log("mean", batch.data.mean(), {.on_step = false, .on_epoch = true});
      return (model.weight * at::rand({1}) - batch.data).sin().mean();
    };
    const auto report = [&](nt::Run& run) {
      return List{model.value(), run.metrics().require("mean", "the test"), to_value(model.seen)};
    };
    return fit_and_ask(on(3, config), model, values(range(42), {.batch_size = 2, .shuffle = true}),
                       report);
  };
  const auto saved = folder_.path() / "saved.ckpt";
  const auto save = [&](nt::Run& run) {
    if (run.progress().total_batches == 3) dynamic_cast<Trainer&>(run).save_checkpoint(saved);
  };
  model_.train = [&](const Example& batch, int64_t) {
    model_.log("mean", batch.data.mean(), {.on_step = false, .on_epoch = true});
    return (model_.weight * at::rand({1}) - batch.data).sin().mean();
  };
  const TrainerConfig config{.seed = 1, .accumulate_grad_batches = 2};
  Trainer(on(3, config), after_batch(save))
      .fit(model_, values(range(42), {.batch_size = 2, .shuffle = true}));

  const List resumed =
      fit({.id = "resumed", .seed = 2, .ckpt_path = saved, .accumulate_grad_batches = 2});
  const List whole = fit({.id = "whole", .seed = 1, .accumulate_grad_batches = 2});
  for (size_t i = 0; i < 3; ++i) {
    EXPECT_EQ(resumed[i].as_list()[0], model_.value());
    EXPECT_EQ(resumed[i].as_list()[1], 20.5);
    const List& all = whole[i].as_list()[2].as_list();
    EXPECT_EQ(resumed[i].as_list()[2], List(all.begin() + 3, all.end()));
  }
}

TEST_F(SeveralRanks, ResumeOnAnotherNumberAndSaySo) {
  Trainer(on(2, {.max_steps = 2})).fit(model_, values(range(8)));
  Probe alone;
  Trainer trainer(on(1, {.ckpt_path = "last"}));
  trainer.fit(alone, values(range(8)));
  EXPECT_THAT(alone.seen, ElementsAre(4, 5, 6, 7));
  EXPECT_THAT(captured_.warnings, ::testing::Contains(AllOf(HasSubstr("number of ranks was 2"),
                                                            HasSubstr("not bit-exact"))));
}

TEST_F(SeveralRanks, CountTheEpochSoFarOnceWhenMoreResumeIt) {
  model_.train = [&](const Example& batch, int64_t) {
    model_.log("sum", batch.data,
               {.on_step = false, .on_epoch = true, .reduce_fx = Reduction::sum});
    return model_.weight.sum();
  };
  Trainer(on(2, {.max_steps = 3})).fit(model_, values(range(12)));
  Trainer trainer(on(3, {.ckpt_path = "last"}));
  trainer.fit(model_, values(range(12)));
  EXPECT_EQ(trainer.metrics().require("sum", "the test"), 66);
}

TEST_F(SeveralRanks, ShowTheFirstErrorWithItsRank) {
  model_.train = [&](const Example&, int64_t index) {
    if (rank() == 1 && index == 3) throw std::runtime_error("the data is bad");
    return model_.weight.sum();
  };
  EXPECT_THAT(error_of([&] { Trainer(on(2)).fit(model_, values(range(20))); }),
              AllOf(HasSubstr("rank 1"), HasSubstr("the data is bad")));
}

TEST_F(SeveralRanks, RefuseModelsThatDiffer) {
  struct Uneven : Probe {
    void configure_model() override {
      register_parameter("extra", at::zeros({1 + run().ranks().global}));
    }
  } model;
  EXPECT_THAT(error_of([&] { Trainer(on(2)).fit(model, values(range(2))); }),
              HasSubstr("the model differs between ranks"));
}

}  // namespace nt::test

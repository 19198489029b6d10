#include <unordered_set>

#include "distributed/gradient_buckets.hpp"
#include "nshtrainer/core/run.hpp"
#include "nshtrainer/distributed/config.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

// The model's, and then any that only an optimizer knows.
std::vector<at::Tensor> parameters_of_run(Run& run) {
  std::vector<at::Tensor> all;
  std::unordered_set<const void*> seen;
  const auto add = [&](const at::Tensor& parameter) {
    if (seen.insert(parameter.unsafeGetTensorImpl()).second) all.push_back(parameter);
  };
  for (const auto& [name, parameter] : run.model().parameter_list()) add(parameter);
  if (run.stage() != Stage::train) return all;
  for (const auto& optimizer : run.optimizers())
    std::ranges::for_each(optimizer->parameters(), add);
  return all;
}

// c10d ends the process when the ranks' tensors differ in size.
void require_same_layout(Collectives& peers, const std::vector<at::Tensor>& tensors) {
  List own;
  for (const at::Tensor& t : tensors) own.emplace_back(concat(t.scalar_type(), t.sizes()));
  const Value first = peers.broadcast(own);
  if (first == Value(own)) return;
  const auto [mine, theirs] = std::ranges::mismatch(own, first.as_list());
  throw UsageError(concat("the model differs between ranks: its tensor ", mine - own.begin(),
                          " is ", mine == own.end() ? "absent" : mine->as_string(), " here and ",
                          theirs == first.as_list().end() ? "absent" : theirs->as_string(),
                          " on rank 0"));
}

class DDPStrategy final : public Strategy {
 public:
  explicit DDPStrategy(const DDPStrategyConfig& config) : config_(validated(config)) {}

  std::string name() const override { return "ddp"; }

  std::optional<LaunchOptions> launch_options() const override {
    return LaunchOptions{config_.start_method, config_.timeout};
  }

  void set_up(Run& run) override {
    if (!run.collectives().connected()) return;
    peers_ = run.collectives().shared_from_this();
    std::vector<at::Tensor> tensors = parameters_of_run(run);
    const std::vector<at::Tensor> buffers = run.model().buffer_list();
    shares_buffers_ = config_.broadcast_buffers && !buffers.empty();
    if (shares_buffers_) tensors.insert(tensors.end(), buffers.begin(), buffers.end());
    require_same_layout(*peers_, tensors);
    peers_->broadcast_tensors(tensors);
  }

  void tear_down() override {
    buckets_.reset();
    parameters_.clear();
    peers_.reset();
  }

  void begin_pass(Run& run, Stage stage) override {
    if (!peers_) return;
    if (stage != Stage::train) {
      share_buffers(run);
      return;
    }
    buckets_.reset();
    parameters_ = parameters_of_run(run);
    buckets();
  }

  void expect_last_backward(double scale) override { buckets().send_early(scale); }

  void combine_gradients(Run& run, Contribution& contribution) override {
    buckets().combine(contribution);
    share_buffers(run);
  }

  bool has_local_gradients() const override { return buckets_ && buckets_->changed(); }

 private:
  // They hold the parameters that are being trained now, which freezing and thawing changes.
  GradientBuckets& buckets() {
    const auto trains = [](const at::Tensor& parameter) { return parameter.requires_grad(); };
    if (buckets_ && std::ranges::equal(parameters_, trained_, {}, trains)) return *buckets_;
    buckets_.reset();
    trained_.clear();
    std::ranges::transform(parameters_, std::back_inserter(trained_), trains);
    std::vector<at::Tensor> chosen;
    std::ranges::copy_if(parameters_, std::back_inserter(chosen), trains);
    return buckets_.emplace(peers_, chosen, static_cast<size_t>(config_.bucket_cap_mb * (1 << 20)));
  }

  void share_buffers(Run& run) const {
    if (shares_buffers_) peers_->broadcast_tensors(run.model().buffer_list());
  }

  DDPStrategyConfig config_;
  std::shared_ptr<Collectives> peers_;
  std::vector<at::Tensor> parameters_;
  std::vector<bool> trained_;
  std::optional<GradientBuckets> buckets_;
  bool shares_buffers_ = false;
};

}  // namespace

std::shared_ptr<Strategy> DDPStrategyConfig::create() const {
  return std::make_shared<DDPStrategy>(*this);
}

void DDPStrategyConfig::describe(Fields<DDPStrategyConfig>& f) {
  using T = DDPStrategyConfig;
  f.tag("ddp");
  f.doc("Data parallelism: each rank has the whole model and a share of the data.");
  f.add("start_method", &T::start_method, "How ranks start if no launcher has started them.");
  f.add("timeout", &T::timeout, "The longest that a rank waits for the others.");
  f.add("bucket_cap_mb", &T::bucket_cap_mb, "MiB of gradients that are sent together.").at_least(0);
  f.add("broadcast_buffers", &T::broadcast_buffers,
        "Give every rank the buffers of rank 0 after each update and before evaluation.");
}

}  // namespace nt

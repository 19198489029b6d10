#pragma once

#include <string>
#include <vector>

#include "nshtrainer/core/plugin.hpp"
#include "nshtrainer/core/stage.hpp"
#include "nshtrainer/support/duration.hpp"

namespace nt {

class Run;

/// How the ranks on one machine are started, if no launcher has started them.
enum class StartMethod {
  popen,  ///< Each runs the whole program again.
  spawn,  ///< Each is a new process that runs one entry point; in C++, the same as `popen`.
  fork,   ///< Each is a copy of the caller that runs one entry point.
};

/// The methods' names.
constexpr std::array<const char*, 3> enum_names(StartMethod) { return {"popen", "spawn", "fork"}; }

/// How a strategy's ranks come together.
struct LaunchOptions {
  StartMethod start_method = StartMethod::popen;
  /// The longest that a rank waits for the others.
  Duration timeout = std::chrono::minutes(30);
};

/// What a rank brings to an update.
struct Contribution {
  /// The factor that makes its gradients a sum of terms, each multiplied by its weight.
  double scale = 1;
  /// The sum of those weights.
  double weight = 1;
  /// Numbers that travel with the gradients, and come back summed over the ranks.
  std::vector<double> notes;
};

/// How the work of a run is spread over its ranks. This base is a single process.
class NT_API Strategy : public Plugin {
 public:
  /// The name, as in `TrainerConfig.strategy`.
  virtual std::string name() const { return "single_device"; }
  /// How its ranks start; nothing for a strategy that runs alone.
  virtual std::optional<LaunchOptions> launch_options() const { return std::nullopt; }

  /// Takes charge of the model, once it is on its device and before a checkpoint is loaded.
  virtual void set_up(Run&) {}
  /// Lets go of the model, however the entry point ends.
  virtual void tear_down() {}
  /// A pass over a stage's data is about to begin.
  virtual void begin_pass(Run&, Stage) {}

  /// Announces that `combine_gradients`, with this scale, follows the next backward.
  virtual void expect_last_backward(double) {}
  /// Gives every rank the weighted mean of the ranks' gradients, and sums the weight and the notes.
  virtual void combine_gradients(Run&, Contribution&) {}
  /// Whether backward has run since the gradients were last combined.
  virtual bool has_local_gradients() const { return false; }
};

}  // namespace nt

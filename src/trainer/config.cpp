#include "nshtrainer/trainer/config.hpp"

#include <mutex>
#include <random>

#include "nshtrainer/loggers/csv.hpp"
#include "nshtrainer/loggers/tensorboard.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

std::mutex id_mutex;
// Unset, each id comes from the system's entropy, so that forked processes never share one.
std::optional<std::mt19937_64> seeded_ids;

}  // namespace

std::string TrainerConfig::full_name() const { return join(name, " "); }

std::vector<LoggerConfig> TrainerConfig::enabled_loggers() const {
  if (barebones) return {};
  auto all =
      loggers.value_or(std::vector<LoggerConfig>{CSVLoggerConfig{}, TensorboardLoggerConfig{}});
  if (actsave_logger) all.push_back(*actsave_logger);
  return all;
}

TrainerConfig TrainerConfig::reset_run() const {
  TrainerConfig copy = *this;
  copy.id = generate_id();
  copy.name.clear();
  copy.project.reset();
  copy.tags.clear();
  copy.notes.clear();
  copy.directory = {};
  copy.environment = {};
  return copy;
}

std::string TrainerConfig::generate_id(size_t length) {
  constexpr std::string_view kAlphabet = "abcdefghijklmnopqrstuvwxyz0123456789";
  const std::scoped_lock lock(id_mutex);
  std::random_device entropy;
  std::string id(length, ' ');
  for (char& letter : id) {
    letter = kAlphabet[(seeded_ids ? (*seeded_ids)() : entropy()) % kAlphabet.size()];
  }
  return id;
}

void TrainerConfig::set_seed(uint64_t seed) {
  const std::scoped_lock lock(id_mutex);
  seeded_ids.emplace(seed);
}

void GradientClippingConfig::describe(Fields<GradientClippingConfig>& f) {
  using T = GradientClippingConfig;
  f.doc("Limits the gradients before each update.");
  f.add("enabled", &T::enabled, "Whether gradients are clipped.");
  f.add("value", &T::value, "The limit; 0 for none.").required().at_least(0);
  f.add("algorithm", &T::algorithm, "Limit their joint 2-norm, or each value.");
}

}  // namespace nt

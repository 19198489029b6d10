#include "nshtrainer/loggers/actsave.hpp"
#include "nshtrainer/loggers/config.hpp"
#include "nshtrainer/loggers/csv.hpp"
#include "nshtrainer/loggers/tensorboard.hpp"
#include "nshtrainer/services/wandb.hpp"

namespace nt {

Registry& LoggerConfigBase::registry() {
  static Registry registry(
      "logger", LoggerConfig::add_to<ActSaveLoggerConfig, CSVLoggerConfig, TensorboardLoggerConfig,
                                     WandbLoggerConfig>);
  return registry;
}

}  // namespace nt

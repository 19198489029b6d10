#include "nshtrainer/loggers/actsave.hpp"
#include "nshtrainer/loggers/config.hpp"
#include "nshtrainer/loggers/csv.hpp"
#include "nshtrainer/loggers/tensorboard.hpp"

namespace nt {

Registry& LoggerConfigBase::registry() {
  static Registry registry(
      "logger",
      LoggerConfig::add_to<ActSaveLoggerConfig, CSVLoggerConfig, TensorboardLoggerConfig>);
  return registry;
}

}  // namespace nt

#include "nshtrainer/loggers/config.hpp"
#include "nshtrainer/loggers/csv.hpp"

namespace nt {

Registry& LoggerConfigBase::registry() {
  static Registry registry("logger", LoggerConfig::add_to<CSVLoggerConfig>);
  return registry;
}

}  // namespace nt

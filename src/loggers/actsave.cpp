#include "nshtrainer/loggers/actsave.hpp"

#include "nshtrainer/support/error.hpp"

namespace nt {

std::shared_ptr<Logger> ActSaveLoggerConfig::create(const RunSettings&) {
  throw UsageError("the actsave logger needs Python's nshutils; in a C++ program, use the csv one");
}

void ActSaveLoggerConfig::describe(Fields<ActSaveLoggerConfig>& f) {
  f.tag("actsave");
  f.doc("Hands metrics and hyperparameters to `nshutils.ActSave`; only from Python.");
  describe_logger(f);
  f.rule([](const ActSaveLoggerConfig& config) -> std::string {
    return config.log_dir ? "log_dir: ActSave writes to the folder that it is enabled with" : "";
  });
}

}  // namespace nt

#include "common/areas.hpp"

PYBIND11_MODULE(_native, module) {
  using namespace nt::python;
  bind_support(module);
  bind_config(module);
  bind_checkpoint(module);
  bind_loggers(module);
  bind_profilers(module);
  bind_nn(module);
  bind_optimizers(module);
  bind_schedulers(module);
  bind_trainer(module);
  bind_distributed(module);
  bind_callbacks(module);
  bind_cluster(module);
}

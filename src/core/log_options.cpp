#include "nshtrainer/core/log_options.hpp"

namespace nt {

void LogOptions::inherit(const LogOptions& outer) {
  const auto fill = [&](auto LogOptions::*... members) {
    ((this->*members = this->*members ? this->*members : outer.*members), ...);
  };
  using O = LogOptions;
  fill(&O::prog_bar, &O::logger, &O::on_step, &O::on_epoch, &O::reduce_fx, &O::sync_dist,
       &O::add_dataloader_idx, &O::batch_size, &O::rank_zero_only);
}

}  // namespace nt

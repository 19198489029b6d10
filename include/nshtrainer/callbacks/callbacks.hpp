#pragma once

// The built-in callbacks and their configs.

#include "nshtrainer/callbacks/actsave.hpp"
#include "nshtrainer/callbacks/debug_flag.hpp"
#include "nshtrainer/callbacks/directory_setup.hpp"
#include "nshtrainer/callbacks/distributed_prediction_writer.hpp"
#include "nshtrainer/callbacks/early_stopping.hpp"
#include "nshtrainer/callbacks/ema.hpp"
#include "nshtrainer/callbacks/epoch_timer.hpp"
#include "nshtrainer/callbacks/finite_checks.hpp"
#include "nshtrainer/callbacks/gradient_skipping.hpp"
#include "nshtrainer/callbacks/interval.hpp"
#include "nshtrainer/callbacks/log_epoch.hpp"
#include "nshtrainer/callbacks/lr_monitor.hpp"
#include "nshtrainer/callbacks/metric_validation.hpp"
#include "nshtrainer/callbacks/metrics_table.hpp"
#include "nshtrainer/callbacks/norm_logging.hpp"
#include "nshtrainer/callbacks/rlp_sanity_checks.hpp"
#include "nshtrainer/callbacks/shared_parameters.hpp"
#include "nshtrainer/callbacks/throughput.hpp"

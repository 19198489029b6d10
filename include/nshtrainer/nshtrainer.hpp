#pragma once

// What a typical training program needs.

#include "nshtrainer/callbacks/callbacks.hpp"
#include "nshtrainer/config/command_line.hpp"
#include "nshtrainer/data/dataset_loader.hpp"
#include "nshtrainer/data/tensor_loader.hpp"
#include "nshtrainer/loggers/csv.hpp"
#include "nshtrainer/loggers/tensorboard.hpp"
#include "nshtrainer/lr_scheduler/schedulers.hpp"
#include "nshtrainer/nn/mlp.hpp"
#include "nshtrainer/nn/module.hpp"
#include "nshtrainer/optim/optimizers.hpp"
#include "nshtrainer/profilers/pytorch.hpp"
#include "nshtrainer/profilers/timing.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/trainer/distributed_predict.hpp"
#include "nshtrainer/trainer/trainer.hpp"

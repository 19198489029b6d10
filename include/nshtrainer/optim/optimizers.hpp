#pragma once

// Every built-in optimizer.
#include "nshtrainer/optim/adadelta.hpp"
#include "nshtrainer/optim/adafactor.hpp"
#include "nshtrainer/optim/adagrad.hpp"
#include "nshtrainer/optim/adam.hpp"
#include "nshtrainer/optim/adamax.hpp"
#include "nshtrainer/optim/asgd.hpp"
#include "nshtrainer/optim/config.hpp"
#include "nshtrainer/optim/nadam.hpp"
#include "nshtrainer/optim/radam.hpp"
#include "nshtrainer/optim/rmsprop.hpp"
#include "nshtrainer/optim/rprop.hpp"
#include "nshtrainer/optim/sgd.hpp"

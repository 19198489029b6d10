#pragma once

// Every built-in scheduler.
#include "nshtrainer/lr_scheduler/config.hpp"
#include "nshtrainer/lr_scheduler/decay.hpp"
#include "nshtrainer/lr_scheduler/one_cycle.hpp"
#include "nshtrainer/lr_scheduler/plateau.hpp"
#include "nshtrainer/lr_scheduler/warmup.hpp"

#pragma once

#include "trainer/engine.hpp"

namespace nt {

/// Steps the schedulers that are due after `count` batches or epochs.
/// Those that monitor a metric are stepped apart from the rest, once validation has logged it.
void step_schedulers(Engine& engine, Interval interval, int64_t count, bool monitoring);

}  // namespace nt

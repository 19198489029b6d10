#include "nshtrainer/core/data_wait.hpp"

namespace nt {
namespace {

thread_local Duration waited_for_data{};

}  // namespace

Duration time_waiting_for_data() { return waited_for_data; }

DataWait::~DataWait() { waited_for_data += Clock::now() - started_; }

}  // namespace nt

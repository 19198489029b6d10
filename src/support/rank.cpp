#include "nshtrainer/support/rank.hpp"

#include <atomic>

namespace nt {
namespace {

std::atomic<int64_t> own_rank = 0;

}  // namespace

int64_t process_rank() { return own_rank; }

void set_process_rank(int64_t rank) { own_rank = rank; }

}  // namespace nt

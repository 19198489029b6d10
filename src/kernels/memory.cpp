#include "kernels/memory.hpp"

#include <c10/core/CPUAllocator.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <limits>

#include "nshtrainer/core/fast_paths.hpp"

namespace nt::kernels {
namespace {

// Left alone, glibc raises its limits as it sees large blocks, up to these.
constexpr int kLargestKeptBlock = 32 << 20;
constexpr int kUsualSpareMemory = 2 * kLargestKeptBlock;

std::atomic<int> memory_keepers = 0;

void keep_spare_memory([[maybe_unused]] int bytes) {
#ifdef __GLIBC__
  constexpr std::array kUsersSettings = {"GLIBC_TUNABLES", "MALLOC_TRIM_THRESHOLD_",
                                         "MALLOC_MMAP_THRESHOLD_"};
  if (std::ranges::any_of(kUsersSettings, [](const char* name) { return std::getenv(name); })) {
    return;
  }
  mallopt(M_MMAP_THRESHOLD, kLargestKeptBlock);
  mallopt(M_TRIM_THRESHOLD, bytes);
  if (bytes == kUsualSpareMemory) malloc_trim(bytes);
#endif
}

// Memory still comes from torch's allocator, and goes back to it.
class HugePageAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    c10::DataPtr block = stock_->allocate(bytes);
    if (bytes >= kLargestKeptBlock && fast_paths_on()) {
      const size_t offset = reinterpret_cast<uintptr_t>(block.get()) % getpagesize();
      madvise(static_cast<char*>(block.get()) - offset, bytes + offset, MADV_HUGEPAGE);
    }
    return block;
  }
  c10::DeleterFnPtr raw_deleter() const override { return stock_->raw_deleter(); }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    stock_->copy_data(to, from, bytes);
  }

 private:
  c10::Allocator* stock_ = c10::GetDefaultCPUAllocator();
};

}  // namespace

KeptMemory::KeptMemory() {
  if (memory_keepers++ == 0) keep_spare_memory(std::numeric_limits<int>::max());
}

KeptMemory::~KeptMemory() {
  if (--memory_keepers == 0) keep_spare_memory(kUsualSpareMemory);
}

void use_huge_pages() {
  if (c10::GetCPUAllocator() == c10::GetDefaultCPUAllocator()) {
    c10::SetCPUAllocator(new HugePageAllocator);
  }
}

}  // namespace nt::kernels

#pragma once

namespace nt::kernels {

/// While any of these lives, `malloc` keeps freed memory for the next step. Otherwise it returns
/// a step's activations to the system, which must then find and zero every page again.
class KeptMemory {
 public:
  KeptMemory();
  KeptMemory(const KeptMemory&) = delete;
  KeptMemory& operator=(const KeptMemory&) = delete;
  ~KeptMemory();
};

/// Has tensors too large for `malloc` to keep ask for huge pages, where the fast paths are on.
void use_huge_pages();

}  // namespace nt::kernels

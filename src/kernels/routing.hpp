#pragma once

namespace nt {

/// Puts our CPU kernels in front of LibTorch's, once per process. They pass every call straight on
/// unless the calling thread has the fast paths on.
void route_cpu_kernels();

}  // namespace nt

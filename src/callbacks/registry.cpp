#include "nshtrainer/callbacks/config.hpp"

namespace nt {

Registry& CallbackConfigBase::registry() {
  static Registry registry("callback", [](Registry&) {});
  return registry;
}

}  // namespace nt

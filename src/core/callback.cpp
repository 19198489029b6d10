#include "nshtrainer/core/callback.hpp"

#include "nshtrainer/config/schema.hpp"

namespace nt {

bool Callback::is_kind_of(const Callback& other) const { return typeid(*this) == typeid(other); }

std::string Callback::state_key() const { return class_name(typeid(*this)); }

}  // namespace nt

#include "optim/options.hpp"

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt::optim {

const Value* Options::find(std::string_view key) const {
  for (const auto& [name, value] : dict_) {
    if (name.is_string() && name.as_string() == key) return &value;
  }
  return nullptr;
}

const Value& Options::at(std::string_view key) const {
  if (const Value* value = find(key)) return *value;
  throw UsageError(concat("a parameter group lacks the option ", key));
}

std::array<double, 2> Options::pair(std::string_view key) const {
  const List& items = at(key).as_list();
  if (items.size() != 2) throw UsageError(concat("the option ", key, " needs two numbers"));
  return {items[0].as_double(), items[1].as_double()};
}

std::optional<bool> Options::choice(std::string_view key) const {
  const Value* value = find(key);
  if (value == nullptr || value->is_null()) return std::nullopt;
  // torch.optim takes 0 and 1 for flags.
  return value->is_number() ? value->as_double() != 0 : value->as_bool();
}

Descent::Descent(const Options& options) : maximize(options.flag("maximize")) {
  const double decay = options.number("weight_decay");
  if (options.flag("decoupled_weight_decay")) {
    shrinkage = 1 - options.number("lr") * decay;
  } else {
    penalty = decay;
  }
}

}  // namespace nt::optim

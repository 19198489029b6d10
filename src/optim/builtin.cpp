#include "optim/builtin.hpp"

namespace nt::optim {

std::shared_ptr<Optimizer> make_optimizer(const Schema& schema, Dict options, UpdateRule rule,
                                          std::vector<ParamGroup> groups) {
  const auto check = [&schema](const Dict& group) {
    Dict fields;
    for (const Field& field : schema.fields) {
      if (const Value* value = group.find(field.name)) fields[field.name] = *value;
    }
    validate({.kind = Type::Kind::record, .schema = &schema}, fields, "a parameter group");
  };
  std::string name = schema.name.substr(0, schema.name.rfind("Config"));
  return std::make_shared<NativeOptimizer>(std::move(name), rule, std::move(options),
                                           std::move(groups), check);
}

}  // namespace nt::optim

#include "nshtrainer/config/registry.hpp"

#include <algorithm>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

void Registry::add(Entry entry) {
  const Schema& schema = *entry.schema;
  if (schema.tag.empty()) {
    throw UsageError(concat(schema.name, " needs a name: call f.tag(\"...\") in its describe()"));
  }
  const std::scoped_lock lock(mutex_);
  const auto known =
      std::ranges::find(entries_, schema.tag, [](const Entry& other) { return other.schema->tag; });
  if (known == entries_.end()) {
    entries_.push_back(entry);
  } else if (*known->type != *entry.type) {
    // Compared by type, since each shared library has its own copy of a class's table.
    throw UsageError(concat(schema.name, " cannot be the ", kind_, " named ", in_quotes(schema.tag),
                            ", which is another class, ", known->schema->name));
  }
}

std::optional<Registry::Entry> Registry::find(std::string_view tag) const {
  const std::scoped_lock lock(mutex_);
  for (const Entry& entry : entries_) {
    if (entry.schema->tag == tag) return entry;
  }
  return std::nullopt;
}

std::vector<Registry::Entry> Registry::entries() const {
  const std::scoped_lock lock(mutex_);
  return entries_;
}

Value encode_config(const ConfigPtr& config) {
  if (!config) return {};
  return config->schema() != nullptr ? config->dump() : Value::object(config);
}

ConfigPtr decode_config(const Registry& registry, const Value& tree) {
  if (const auto* foreign = tree.get_if<ConfigPtr>()) return *foreign;
  return registry.find(tree.at("name").as_string()).value().decode(tree);
}

}  // namespace nt

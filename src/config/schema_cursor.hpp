#pragma once

#include <string_view>
#include <vector>

#include "nshtrainer/config/value.hpp"

namespace nt {

/// A place in a config, as the JSON Schema nodes that a value there may match.
///
/// JSON Schema is the one description that C++ tables and pydantic classes both give.
class SchemaCursor {
 public:
  /// The top of a schema, which must outlive every cursor into it.
  explicit SchemaCursor(const Value& root) : root_(&root) { add(root); }

  /// The place under a field's name, a mapping's key or a list's index.
  SchemaCursor child(const Value& key) const;

  /// This place, without the classes whose tags disagree with those in `fields`.
  SchemaCursor narrowed_to(const Dict& fields) const;

  /// The nodes, with references followed and unions opened.
  const std::vector<const Value*>& nodes() const { return nodes_; }

  /// Whether some node is of a JSON Schema type such as `string`.
  bool has_type(std::string_view type) const;

  /// Whether this field's value tells one class from another.
  bool is_tag() const;

 private:
  SchemaCursor emptied() const;
  void add(const Value& node);

  const Value* root_;
  std::vector<const Value*> nodes_;
};

/// A node's type, or the first of its types, or empty text if it takes anything.
std::string_view main_type(const Value& node);

}  // namespace nt

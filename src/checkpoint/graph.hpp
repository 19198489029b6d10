#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

namespace nt::pickle {

/// One object of a pickle, described but never built. Nodes may be shared, and form cycles.
struct Node {
  enum class Kind {
    none,
    boolean,
    integer,
    real,
    text,
    list,
    tuple,
    dict,
    global,      ///< `module`.`text`
    call,        ///< `callee(*arguments)`, which was then given `items`.
    persistent,  ///< A reference, `arguments`, to something outside the pickle.
    opaque,      ///< A built-in type, `text`, that a tree cannot hold.
  };

  Kind kind = Kind::none;
  int64_t integer = 0;
  double real = 0;
  std::string_view text;
  std::string_view module;
  const Node* callee = nullptr;
  const Node* arguments = nullptr;
  /// A sequence's items, or a mapping's keys and values by turns.
  std::vector<Node*> items;
};

/// The objects of a pickle. They point into its text, and take memory in proportion to it.
struct Graph {
  std::deque<Node> nodes;
  const Node* root = nullptr;
};

/// Parses a pickle without importing or calling anything; throws an Error if it is malformed.
Graph parse(std::string_view program);

}  // namespace nt::pickle

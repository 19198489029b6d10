#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nshtrainer/config/value.hpp"

namespace nt {

/// Receives a file's bytes in order.
using ByteSink = std::function<void(std::string_view)>;

/// Turns a tree into a file's bytes.
using Serializer = std::function<void(const Value& state, const ByteSink& sink)>;

/// The leaf that stands for a Python object which the reader stepped over.
struct NT_API SkippedObject {
  /// The class or function that the file names, such as `argparse.Namespace`.
  std::string type;
};

/// What a file held.
struct LoadedState {
  /// The tree, with its tensors on the CPU.
  Value state;
  /// Each object that was stepped over, as `place (type)`.
  std::vector<std::string> skipped;
  /// Whether Python would see richer types: a `Counter`, a `torch.Size` or a skipped object, say.
  bool simplified = false;
};

/// Whether the tree holds only plain data and dense tensors, which need no Python to be written.
NT_API bool is_plain_state(const Value& state);

/// Writes a tree as `torch.save` would, so that plain `torch.load` opens it. Tensors that share
/// memory still do when loaded. A tree that is not plain goes to the foreign serializer; without
/// one it is a UsageError that names the place.
NT_API void write_torch_file(const Value& state, const ByteSink& sink);

/// Sets what writes the trees that are not plain. Python installs `torch.save` when it starts.
NT_API void set_foreign_serializer(Serializer serializer);

/// Gives the opcodes of pickle's protocol 2 that build an object, or nothing if it holds a tensor.
using ObjectPickler = std::function<std::optional<std::string>(const Value& object)>;

/// Sets what lets a tree with other objects be written in the background. Python installs `pickle`.
NT_API void set_object_pickler(ObjectPickler pickler);

/// Reads a `torch.save` file and runs no code from it. Throws an IoError that names the file if
/// it is damaged, or would take far more memory than its size.
NT_API LoadedState read_torch_file(const std::filesystem::path& path);

/// The same for the bytes of such a file; throws an Error if they are damaged.
NT_API LoadedState parse_torch_file(std::string_view bytes);

}  // namespace nt

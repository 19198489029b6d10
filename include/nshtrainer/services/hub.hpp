#pragma once

// The Hugging Face Hub has only a Python client. These tables let a file that names it load in C++,
// where building an enabled one throws a UsageError that says how to upload the run afterwards.

#include <optional>
#include <string>

#include "nshtrainer/callbacks/config.hpp"

namespace nt {

/// How a run's repository on the Hub is created.
struct NT_API HuggingFaceHubAutoCreateConfig {
  bool enabled = true;
  bool is_private = true;
  std::optional<std::string> name_space;

  static void describe(Fields<HuggingFaceHubAutoCreateConfig>& f);
};

/// Uploads a run's config, code and checkpoints to the Hugging Face Hub.
struct NT_API HuggingFaceHubConfig {
  bool enabled = false;
  std::optional<std::string> token;
  HuggingFaceHubAutoCreateConfig auto_create;
  bool save_config = true;
  bool save_checkpoints = true;
  bool save_code = true;
  bool save_in_background = true;
  std::string on_login_error = "warn";

  /// Gives null if disabled, and otherwise throws.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<HuggingFaceHubConfig>& f);
};

}  // namespace nt

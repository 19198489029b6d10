#pragma once

#include <array>

#include "nshtrainer/callbacks/config.hpp"

namespace nt {

/// What to do about a plateau scheduler that is out of step with validation.
enum class OnPlateauMismatch { warn, error };

/// The choices' names.
constexpr std::array<const char*, 2> enum_names(OnPlateauMismatch) { return {"warn", "error"}; }

/// Checks that plateau schedulers step only after a validation.
struct NT_API RLPSanityChecksCallbackConfig {
  bool enabled = true;
  OnPlateauMismatch on_error = OnPlateauMismatch::error;

  /// Builds the callback, unless it is disabled.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<RLPSanityChecksCallbackConfig>& f);
};

/// Finds plateau schedulers that would see one validation's metric twice, and take it for a
/// plateau.
class NT_API RLPSanityChecksCallback : public Callback {
 public:
  explicit RLPSanityChecksCallback(OnPlateauMismatch on_error = OnPlateauMismatch::error)
      : on_error_(on_error) {}

  void on_train_start(Run& run) override;

 private:
  OnPlateauMismatch on_error_;
};

}  // namespace nt

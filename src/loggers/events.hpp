#pragma once

#include <span>
#include <string>

#include "nshtrainer/core/logger.hpp"

/// TensorBoard's `Event` messages, serialized and stamped with the present time.
namespace nt::events {

/// The first event of a file.
std::string file_version();

/// A point on each metric's curve.
std::string scalars(const Numbers& metrics, int64_t step);

/// Markdown for the text dashboard.
std::string text(std::string_view tag, std::string_view markdown, int64_t step);

/// The distribution of the finite values; throws a UsageError if there is none.
std::string histogram(std::string_view tag, std::span<const double> values, int64_t step);

/// The run's row in the table of hyperparameters, with a column such as `model/lr` for each leaf.
std::string hyperparameters(const Dict& tree);

}  // namespace nt::events

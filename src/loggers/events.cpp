#include "loggers/events.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include "loggers/proto.hpp"
#include "nshtrainer/config/json.hpp"
#include "nshtrainer/support/duration.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt::events {
namespace {

// The field numbers of TensorBoard's event.proto, summary.proto and the files that they import.
// clang-format off
struct Event { enum { wall_time = 1, step = 2, file_version = 3, summary = 5 }; };
struct Summary { enum { value = 1 }; };
struct Item { enum { tag = 1, simple_value = 2, histo = 5, tensor = 8, metadata = 9 }; };
struct Metadata { enum { plugin_data = 1 }; };
struct PluginData { enum { plugin_name = 1, content = 2 }; };
struct Tensor { enum { dtype = 1, string_val = 8 }; };
struct Histogram { enum { min = 1, max, num, sum, sum_squares, bucket_limit, bucket }; };
struct HParamsData { enum { session_start_info = 3 }; };
struct SessionStart { enum { hparams = 1, start_time_secs = 5 }; };
struct MapEntry { enum { key = 1, value = 2 }; };
struct Cell { enum { number_value = 2, string_value = 3, bool_value = 4 }; };
// clang-format on
constexpr int kStringDtype = 7;
constexpr size_t kBuckets = 100;

double unix_time() { return Duration(std::chrono::system_clock::now().time_since_epoch()).count(); }

std::string summary_event(const Proto& summary, int64_t step) {
  return Proto()
      .float64(Event::wall_time, unix_time())
      .integer(Event::step, step)
      .message(Event::summary, summary)
      .bytes();
}

std::string item_event(const Proto& item, int64_t step) {
  return summary_event(Proto().message(Summary::value, item), step);
}

Proto plugin_item(std::string_view tag, std::string_view plugin, const Proto& content = {}) {
  const Proto data =
      Proto().text(PluginData::plugin_name, plugin).message(PluginData::content, content);
  return Proto()
      .text(Item::tag, tag)
      .message(Item::metadata, Proto().message(Metadata::plugin_data, data));
}

Proto cell_of(const Value& leaf) {
  if (leaf.kind() == Value::Kind::boolean) return Proto().integer(Cell::bool_value, leaf.as_bool());
  if (!leaf.is_number()) {
    return Proto().text(Cell::string_value,
                        leaf.is_string() ? leaf.as_string() : format_json(leaf, -1));
  }
  // The dashboard gets its table as JSON, so one infinity would blank it.
  if (std::isfinite(leaf.as_double())) return Proto().float64(Cell::number_value, leaf.as_double());
  return Proto().text(Cell::string_value, format_exact(leaf.as_double()));
}

void add_cells(Proto& session, const Dict& tree, const std::string& prefix) {
  for (const auto& [key, item] : tree) {
    const std::string name = prefix + (key.is_string() ? key.as_string() : key.summary());
    // The environment would bury the settings under hundreds of columns.
    if (item.is_null() || name == "trainer/environment") continue;
    if (item.is_dict()) {
      add_cells(session, item.as_dict(), name + '/');
    } else {
      session.message(SessionStart::hparams,
                      Proto().text(MapEntry::key, name).message(MapEntry::value, cell_of(item)));
    }
  }
}

}  // namespace

std::string file_version() {
  return Proto()
      .float64(Event::wall_time, unix_time())
      .text(Event::file_version, "brain.Event:2")
      .bytes();
}

std::string scalars(const Numbers& metrics, int64_t step) {
  Proto summary;
  for (const auto& [name, value] : metrics) {
    summary.message(
        Summary::value,
        Proto().text(Item::tag, name).float32(Item::simple_value, static_cast<float>(value)));
  }
  return summary_event(summary, step);
}

std::string text(std::string_view tag, std::string_view markdown, int64_t step) {
  const Proto tensor =
      Proto().integer(Tensor::dtype, kStringDtype).text(Tensor::string_val, markdown);
  return item_event(plugin_item(tag, "text").message(Item::tensor, tensor), step);
}

std::string histogram(std::string_view tag, std::span<const double> values, int64_t step) {
  std::vector<double> finite;
  std::ranges::copy_if(values, std::back_inserter(finite),
                       [](double value) { return std::isfinite(value); });
  if (finite.empty()) {
    throw UsageError(concat("the histogram ", in_quotes(tag), " has no finite value"));
  }
  const auto [low, high] = std::ranges::minmax(finite);
  const double width = high / kBuckets - low / kBuckets;
  std::vector<double> counts(width > 0 ? kBuckets : 1);
  for (const double value : finite) {
    const double place = width > 0 ? std::min((value - low) / width, kBuckets - 1.0) : 0;
    ++counts[static_cast<size_t>(place)];
  }
  Proto histogram;
  histogram.float64(Histogram::min, low)
      .float64(Histogram::max, high)
      .float64(Histogram::num, static_cast<double>(finite.size()))
      .float64(Histogram::sum, std::reduce(finite.begin(), finite.end()))
      .float64(Histogram::sum_squares,
               std::transform_reduce(finite.begin(), finite.end(), finite.begin(), 0.0));
  for (size_t i = 0; i < counts.size(); ++i) {
    histogram.float64(Histogram::bucket_limit, low + width * static_cast<double>(i + 1))
        .float64(Histogram::bucket, counts[i]);
  }
  return item_event(Proto().text(Item::tag, tag).message(Item::histo, histogram), step);
}

// With no `experiment` event to list the metrics, TensorBoard offers every scalar as one.
std::string hyperparameters(const Dict& tree) {
  Proto session;
  add_cells(session, tree, "");
  session.float64(SessionStart::start_time_secs, unix_time());
  const Proto content = Proto().message(HParamsData::session_start_info, session);
  return item_event(plugin_item("_hparams_/session_start_info", "hparams", content), 0);
}

}  // namespace nt::events

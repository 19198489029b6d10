#include "nshtrainer/callbacks/model_summary.hpp"

#include <algorithm>

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/console.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

struct ParameterTally {
  int64_t all = 0;
  int64_t frozen = 0;
  int64_t bytes = 0;

  void add(const at::Tensor& parameter) {
    all += parameter.numel();
    if (!parameter.requires_grad()) frozen += parameter.numel();
    bytes += parameter.numel() * parameter.element_size();
  }
};

std::string memory_size(int64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size >= 1e9) return format_number(size / 1e9, ".1f") + " GB";
  return size >= 1e6 ? format_number(size / 1e6, ".1f") + " MB"
                     : format_number(size / 1e3, ".1f") + " kB";
}

// Only what is out of the ordinary gets a note, so that it stands out.
std::string layer_note(const Layer& layer, const ParameterTally& tally) {
  std::vector<std::string> notes;
  if (tally.frozen > 0) notes.emplace_back(tally.frozen == tally.all ? "frozen" : "partly frozen");
  if (!layer.training) notes.emplace_back("eval mode");
  return join(notes, ", ");
}

std::string layer_table(const Model& model, int64_t max_depth) {
  std::vector<std::vector<std::string>> rows = {{"Layer", "Type", "Parameters"}};
  std::vector<std::string> notes = {"", ""};  // For the header and its rule.
  for (const Layer& layer : model.layers()) {
    const auto depth = std::ranges::count(layer.name, '.');
    if (max_depth >= 0 && depth >= max_depth) continue;
    ParameterTally tally;
    for (const at::Tensor& parameter : layer.parameters) tally.add(parameter);
    const std::string own_name = printable(layer.name.substr(layer.name.rfind('.') + 1));
    rows.push_back({std::string(2 * depth, ' ') + own_name, layer.type, format_count(tally.all)});
    notes.push_back(layer_note(layer, tally));
  }
  if (rows.size() == 1) return "";
  std::istringstream lines(format_table(rows, 2));
  std::string table;
  for (const std::string& note : notes) {
    std::string line;
    std::getline(lines, line);
    table += concat(line, note.empty() ? "" : "  ", note, '\n');
  }
  return table;
}

}  // namespace

std::string summarize(const Model& model, int64_t max_depth) {
  ParameterTally tally;
  for (const auto& [name, parameter] : model.parameter_list()) tally.add(parameter);
  const std::string trainable =
      tally.frozen > 0 ? concat(" (", format_count(tally.all - tally.frozen), " trainable)") : "";
  return concat(layer_table(model, max_depth), format_count(tally.all), " parameters", trainable,
                ", ", memory_size(tally.bytes));
}

ModelSummary::ModelSummary(int64_t max_depth) : max_depth_(max_depth) {
  if (max_depth < -1) throw UsageError(concat("max_depth must be -1 or more, but is ", max_depth));
}

void ModelSummary::on_fit_start(Run& run) {
  if (max_depth_ == 0) return;
  print_line(concat(summarize(run.model(), max_depth_), ", on ", run.device(), " in ",
                    run.precision().name(), '\n'));
}

}  // namespace nt

#include "nshtrainer/callbacks/model_summary.hpp"

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/console.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

std::string summarize(const Model& model) {
  std::vector<std::vector<std::string>> rows = {{"Layer", "Type", "Mode", "Parameters"}};
  for (const Layer& layer : model.layers()) {
    int64_t count = 0;
    for (const at::Tensor& parameter : layer.parameters) count += parameter.numel();
    rows.push_back(
        {layer.name, layer.type, layer.training ? "train" : "eval", format_count(count)});
  }
  int64_t total = 0;
  int64_t trainable = 0;
  double megabytes = 0;
  for (const auto& [name, parameter] : model.parameter_list()) {
    total += parameter.numel();
    if (parameter.requires_grad()) trainable += parameter.numel();
    megabytes += static_cast<double>(parameter.numel() * parameter.element_size()) / 1e6;
  }
  return concat(rows.size() > 1 ? format_table(rows, 3) + '\n' : "", format_count(total),
                " parameters, ", format_count(trainable), " trainable, ",
                format_number(megabytes, ".1f"), " MB");
}

void ModelSummary::on_fit_start(Run& run) {
  print_line(
      concat(summarize(run.model()), ", on ", run.device(), " in ", run.precision().name(), '\n'));
}

}  // namespace nt

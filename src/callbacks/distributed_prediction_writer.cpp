#include "nshtrainer/callbacks/distributed_prediction_writer.hpp"

#include <algorithm>
#include <fstream>
#include <map>

#include "nshtrainer/checkpoint/torch_file.hpp"
#include "nshtrainer/core/run.hpp"
#include "nshtrainer/data/example.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/links.hpp"
#include "nshtrainer/support/rank.hpp"
#include "nshtrainer/support/text.hpp"
#include "nshtrainer/support/user_path.hpp"

namespace nt {
namespace {

// A slice of a dataset would otherwise take all of the dataset into its file.
Value ready_to_save(Value tree, bool to_cpu) {
  if (const auto* given = tree.get_if<at::Tensor>()) {
    const at::Tensor tensor = to_cpu ? given->detach().cpu() : given->detach();
    const bool is_slice = tensor.has_storage() && tensor.storage().nbytes() > tensor.nbytes();
    return is_slice ? tensor.clone() : tensor;
  }
  if (tree.is_sequence()) {
    for (Value& item : tree.as_list()) item = ready_to_save(std::move(item), to_cpu);
  } else if (tree.is_dict()) {
    Dict& dict = tree.as_dict();
    for (const auto& [key, item] : dict) dict[key] = ready_to_save(item, to_cpu);
  }
  return tree;
}

}  // namespace

DistributedPredictionResult DistributedPredictionWriter::result(const Run& run) const {
  return {user_path(config_.dirpath.value_or(run.settings().folder / "predictions"))};
}

void DistributedPredictionWriter::on_predict_start(Run& run) {
  const DistributedPredictionResult place = result(run);
  const bool used =
      std::filesystem::exists(place.raw_dir()) || std::filesystem::exists(place.processed_dir());
  // No rank writes until all have looked.
  if (std::ranges::any_of(run.collectives().all_gather_object(used), &Value::as_bool)) {
    throw UsageError(concat(place.root_dir.string(), " already holds predictions; remove them, or ",
                            "give another dirpath"));
  }
}

void DistributedPredictionWriter::write_on_batch_end(Run& run, const Value& prediction,
                                                     const Batch& batch,
                                                     const BatchPosition& position) {
  const Value tree = batch_as_tree(batch);
  write(run, tree, prediction, position,
        [&] { return split(tree, prediction, run.batch_indices()); });
}

void DistributedPredictionWriter::write(const Run& run, const Value& batch, const Value& prediction,
                                        const BatchPosition& position,
                                        const std::function<List()>& split) const {
  const Ranks& ranks = run.ranks();
  if (config_.save_processed && run.batch_indices().empty()) {
    throw UsageError(
        "the predict loader does not give its samples' indices; use one over an indexed dataset, "
        "or turn save_processed off");
  }
  const List samples = config_.save_processed ? split() : List();
  const DistributedPredictionResult place = result(run);
  const int64_t loader = position.loader.value_or(0);
  if (config_.save_raw) {
    const auto folder = ensure_folder(place.raw_dir(loader) / concat("rank_", ranks.global) /
                                      concat("batch_", position.index));
    save(prediction, folder / "predictions.pt");
    save(batch, folder / "batch.pt");
    save(to_value(run.batch_indices()), folder / "batch_indices.pt");
  }
  if (samples.empty()) return;
  const auto folder = ensure_folder(place.processed_dir(loader));
  for (Value sample : samples) {
    sample.as_dict().update({{"global_rank", ranks.global},
                             {"world_size", ranks.world_size},
                             {"is_global_zero", run.is_global_zero()}});
    save(sample, folder / concat(sample.at("index").as_int(), ".pt"));
  }
}

// A file gets its name only when complete. Syncing each sample, as AtomicFile would, is too slow.
void DistributedPredictionWriter::save(const Value& tree, const std::filesystem::path& path) const {
  // Padded shares give two ranks the same sample.
  const std::string partial = concat(path.string(), '.', process_rank(), ".partial");
  std::ofstream file(partial, std::ios::binary);
  write_torch_file(ready_to_save(tree, config_.move_to_cpu_on_save),
                   [&](std::string_view bytes) { file << bytes; });
  file.close();
  std::error_code error(file ? 0 : errno, std::generic_category());
  if (file) std::filesystem::rename(partial, path, error);
  if (file && !error) return;
  remove_file(partial);
  throw IoError(concat("cannot write ", path.string(), ": ", error.message()));
}

Value DistributedPredictionWriter::batch_as_tree(const Batch& batch) const {
  using Tensors = std::vector<at::Tensor>;
  using Named = std::map<std::string, at::Tensor>;
  if (batch.holds<at::Tensor>()) return batch.get<at::Tensor>();
  if (batch.holds<Example>()) return List{batch.get<Example>().data, batch.get<Example>().target};
  if (batch.holds<Tensors>()) return List(batch.get<Tensors>().begin(), batch.get<Tensors>().end());
  if (!batch.holds<Named>()) {
    throw UsageError(
        "cannot save a batch of this type; derive from DistributedPredictionWriter, and override "
        "batch_as_tree");
  }
  Dict tree;
  for (const auto& [name, tensor] : batch.get<Named>()) tree[name] = tensor;
  return tree;
}

std::shared_ptr<Callback> DistributedPredictionWriterConfig::create(const RunSettings&) const {
  return std::make_shared<DistributedPredictionWriter>(*this);
}

void DistributedPredictionWriterConfig::describe(Fields<DistributedPredictionWriterConfig>& f) {
  using T = DistributedPredictionWriterConfig;
  f.tag("distributed_prediction_writer");
  f.doc("Saves predictions to files as they are made.");
  f.add("dirpath", &T::dirpath,
        "Where to save them; by default `predictions` in the run's folder.");
  f.add("move_to_cpu_on_save", &T::move_to_cpu_on_save, "Save tensors as CPU tensors.");
  f.add("save_raw", &T::save_raw, "Save each batch, its prediction and its indices.");
  f.add("save_processed", &T::save_processed, "Save each sample in a file named by its index.");
}

}  // namespace nt

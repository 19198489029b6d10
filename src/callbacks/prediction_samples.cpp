#include "nshtrainer/callbacks/prediction_samples.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "nshtrainer/checkpoint/torch_file.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

[[noreturn]] void refuse_to_split(std::string_view part, size_t count) {
  throw UsageError(concat("cannot split ", part, " among ", count, " samples; give it one row ",
                          "per sample, or split the batch yourself"));
}

List tensor_rows(const at::Tensor& tensor, size_t count) {
  if (tensor.dim() == 0 || std::cmp_not_equal(tensor.size(0), count)) {
    refuse_to_split(concat("a tensor of shape ", tensor.sizes()), count);
  }
  List rows;
  // A view would take the whole batch into each sample's file.
  for (const at::Tensor& row : tensor.detach().unbind()) rows.emplace_back(row.clone());
  return rows;
}

// Collating gives one string or number per sample, but one tensor per field.
bool is_per_sample(const List& items) {
  return !items.empty() && std::ranges::all_of(items, [](const Value& item) {
    return item.is_string() || item.is_number() || item.kind() == Value::Kind::boolean;
  });
}

List sequence_rows(const Value& sequence, size_t count, const LeafSplitter& split_object) {
  const List& items = sequence.as_list();
  if (is_per_sample(items)) {
    if (items.size() != count) refuse_to_split(concat("a list of ", items.size()), count);
    return items;
  }
  List rows(count, sequence.kind() == Value::Kind::tuple ? Value(Tuple()) : Value(List()));
  for (const Value& item : items) {
    List parts = split_rows(item, count, split_object);
    for (size_t i = 0; i < count; ++i) rows[i].as_list().push_back(std::move(parts[i]));
  }
  return rows;
}

}  // namespace

List split_rows(const Value& tree, size_t count, const LeafSplitter& split_object) {
  if (tree.is_null()) return List(count);
  if (const auto* tensor = tree.get_if<at::Tensor>()) return tensor_rows(*tensor, count);
  if (tree.is_sequence()) return sequence_rows(tree, count, split_object);
  if (tree.is_dict()) {
    List rows(count, Dict());
    for (const auto& [key, item] : tree.as_dict()) {
      List parts = split_rows(item, count, split_object);
      for (size_t i = 0; i < count; ++i) rows[i].as_dict()[key] = std::move(parts[i]);
    }
    return rows;
  }
  if (tree.kind() != Value::Kind::object || !split_object) refuse_to_split(tree.summary(), count);
  List rows = split_object(tree, count);
  if (rows.size() != count) refuse_to_split(concat("an object of ", rows.size(), " rows"), count);
  return rows;
}

List split_batched_predictions(const Value& batch, const Value& prediction,
                               const std::vector<int64_t>& indices,
                               const LeafSplitter& split_object) {
  const Dict whole = {{"index", to_value(indices)}, {"batch", batch}, {"prediction", prediction}};
  return split_rows(whole, indices.size(), split_object);
}

DistributedPredictionReader::DistributedPredictionReader(const std::filesystem::path& folder) {
  std::error_code error;
  std::map<int64_t, std::filesystem::path> by_index;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename().string();
    int64_t index = 0;
    const auto parsed = std::from_chars(name.data(), name.data() + name.size(), index);
    if (parsed.ec == std::errc() && std::string_view(parsed.ptr) == ".pt") {
      by_index[index] = entry.path();
    }
  }
  if (error) throw IoError(concat("cannot read ", folder.string(), ": ", error.message()));
  for (auto& item : by_index) files_.push_back(std::move(item.second));
}

Value DistributedPredictionReader::operator[](size_t position) const {
  if (position >= size()) throw UsageError(concat("no sample ", position, " among ", size()));
  return read_torch_file(files_[position]).state;
}

std::filesystem::path DistributedPredictionResult::raw_dir(int64_t loader) const {
  return root_dir / "raw" / concat("dataloader_", loader);
}

std::filesystem::path DistributedPredictionResult::processed_dir(int64_t loader) const {
  return root_dir / "processed" / concat("dataloader_", loader);
}

}  // namespace nt

#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "nshtrainer/callbacks/checkpoint/model_checkpoint.hpp"
#include "nshtrainer/callbacks/checkpoint/standard.hpp"
#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/user_path.hpp"
#include "trainer/bindings.hpp"

namespace nt::python {
namespace {

std::shared_ptr<CheckpointBase> make_custom(std::filesystem::path folder, std::string filename,
                                            std::optional<std::filesystem::path> link,
                                            bool weights_only, std::optional<int64_t> topk,
                                            const py::function& outranks) {
  const Ranking ranking = [outranks](const CheckpointMetadata& a, const CheckpointMetadata& b) {
    return py::bool_(outranks(to_value(a), to_value(b)));
  };
  return std::make_shared<CheckpointBase>(CheckpointOptions{
      std::move(folder), std::move(filename), std::move(link), weights_only, topk, ranking});
}

Value kept_metrics(CheckpointBase& callback) {
  Dict kept;
  for (const SavedCheckpoint& saved : callback.kept())
    kept[saved.path.string()] = saved.metadata->metrics;
  return kept;
}

}  // namespace

void bind_checkpoint_callbacks(py::module_& module) {
  py::class_<CheckpointBase, Callback, std::shared_ptr<CheckpointBase>>(module, "CheckpointBase")
      .def(py::init(&make_custom))
      .def("save_checkpoints", &CheckpointBase::save_checkpoints)
      .def("kept", &kept_metrics)
      .def("topk", [](CheckpointBase& callback) { return callback.options().topk; })
      .def_property(
          "folder", [](CheckpointBase& callback) { return callback.options().folder.string(); },
          [](CheckpointBase& callback, const std::filesystem::path& folder) {
            callback.options().folder = user_path(folder);
          });
  py::class_<BestCheckpointCallback, CheckpointBase, std::shared_ptr<BestCheckpointCallback>>(
      module, "BestCheckpoint")
      .def_property_readonly(
          "monitor", [](const BestCheckpointCallback& best) { return best.metric().monitor; });
  const py::class_<LastCheckpointCallback, CheckpointBase, std::shared_ptr<LastCheckpointCallback>>
      last(module, "LastCheckpoint");
  py::class_<ModelCheckpoint, CheckpointBase, std::shared_ptr<ModelCheckpoint>>(module,
                                                                                "ModelCheckpoint")
      .def(py::init([](const Value& arguments) {
        return std::make_shared<ModelCheckpoint>(from_value<ModelCheckpointOptions>(arguments));
      }))
      .def("last_path", &ModelCheckpoint::last_path);
}

}  // namespace nt::python

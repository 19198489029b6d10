#include "callbacks/prediction.hpp"

#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "adapters/values.hpp"
#include "nshtrainer/callbacks/distributed_prediction_writer.hpp"
#include "nshtrainer/core/run.hpp"

namespace nt::python {
namespace {

class PyPredictionWriter final : public BasePredictionWriter {
 public:
  PyPredictionWriter(const Value& interval, py::object owner)
      : BasePredictionWriter(from_value<WriteInterval>(interval, "write_interval")),
        owner_(std::move(owner)) {}

  void write_on_batch_end(Run& run, const Value& prediction, const Batch& batch,
                          const BatchPosition& position) override {
    owner_.attr("_write_batch")(prediction, run.batch_indices(), batch.get<PyBatch>().object,
                                position.index, position.loader.value_or(0));
  }

  void write_on_epoch_end(Run&, const std::vector<LoaderPredictions>& loaders) override {
    py::list predictions;
    py::list indices;
    for (const LoaderPredictions& loader : loaders) {
      predictions.append(from_tree(loader.predictions));
      indices.append(py::cast(loader.batch_indices));
    }
    owner_.attr("_write_epoch")(predictions, indices);
  }

 private:
  py::object owner_;  // A weak proxy, since the collector cannot see what C++ holds.
};

LeafSplitter to_splitter(const py::function& split) {
  return [split](const Value& leaf, size_t count) { return to_tree(split(leaf, count)).as_list(); };
}

}  // namespace

void bind_prediction(py::module_& module) {
  module.def("prediction_writer",
             [](const Value& interval, py::object owner) -> std::shared_ptr<Callback> {
               return std::make_shared<PyPredictionWriter>(interval, std::move(owner));
             });

  using Writer = DistributedPredictionWriter;
  py::class_<Writer, Callback, std::shared_ptr<Writer>>(module, "DistributedPredictionWriter")
      .def_property_readonly("options", [](const Writer& self) { return to_value(self.config()); })
      .def("root_dir", [](const Writer& self, const Run& run) { return self.result(run).root_dir; })
      .def("write",
           [](const Writer& self, const Run& run, const Value& batch, const Value& prediction,
              int64_t index, int64_t loader, const py::function& split) {
             self.write(run, batch, prediction, {index, loader},
                        [&] { return to_tree(split()).as_list(); });
           });

  using Result = DistributedPredictionResult;
  py::class_<Result>(module, "PredictionFolders")
      .def(py::init<std::filesystem::path>())
      .def("raw_dir", &Result::raw_dir)
      .def("processed_dir", &Result::processed_dir);
  module.def("prediction_files", [](const std::filesystem::path& folder) {
    return DistributedPredictionReader(folder).files();
  });

  module.def("split_rows", [](const Value& tree, size_t count, const py::function& split) {
    return Value(split_rows(tree, count, to_splitter(split)));
  });
  module.def("split_batched_predictions", [](const Value& batch, const Value& prediction,
                                             const std::vector<int64_t>& indices,
                                             const py::function& split) {
    return Value(split_batched_predictions(batch, prediction, indices, to_splitter(split)));
  });
}

}  // namespace nt::python

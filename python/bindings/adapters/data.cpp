#include <pybind11/stl.h>

#include "adapters/components.hpp"
#include "adapters/data_source.hpp"

namespace nt::python {
namespace {

class PyStream final : public BatchStream {
 public:
  PyStream(py::object adapter, py::object batches)
      : adapter_(std::move(adapter)), batches_(std::move(batches)) {}

  std::optional<Batch> next() override {
    auto batch = py::reinterpret_steal<py::object>(PyIter_Next(batches_.ptr()));
    if (batch) return Batch(PyBatch{std::move(batch)});
    if (PyErr_Occurred() != nullptr) throw py::error_already_set();
    return std::nullopt;
  }

  std::vector<int64_t> indices() const override {
    return adapter_.attr("take_indices")().cast<std::vector<int64_t>>();
  }

 private:
  py::object adapter_;
  py::object batches_;
};

class PyLoader final : public DataLoader {
 public:
  explicit PyLoader(py::handle adapter) : adapter_(py::reinterpret_borrow<py::object>(adapter)) {}

  std::optional<int64_t> size() const override {
    return adapter_.attr("size")().cast<std::optional<int64_t>>();
  }
  std::optional<int64_t> size_of(const Shard& shard) const override {
    return adapter_.attr("size_of")(Shard(shard)).cast<std::optional<int64_t>>();
  }
  bool size_is_exact() const override { return py::bool_(adapter_.attr("size_is_exact")()); }
  std::unique_ptr<BatchStream> iterate(const Pass& pass) override {
    return std::make_unique<PyStream>(
        adapter_,
        adapter_.attr("iterate")(pass.epoch, pass.skip, pass.may_shuffle, Shard(pass.shard)));
  }
  Value state_dict() const override { return to_tree(adapter_.attr("state_dict")()); }
  void load_state_dict(const Value& state) override { adapter_.attr("load_state_dict")(state); }
  std::string resume_caveat() const override { return py::str(adapter_.attr("resume_caveat")()); }

 private:
  py::object adapter_;
};

class PyDataModule final : public PyDataSource<DataModule> {
 public:
  explicit PyDataModule(const py::dict& hooks) : PyDataSource(hooks) {}

  void setup(Entry entry) override { call("setup", name_of(entry)); }
  void teardown(Entry entry) override { call("teardown", name_of(entry)); }
  void on_exception(const std::exception_ptr& error) override {
    call("on_exception", from_exception(error));
  }
  std::string state_key() const override { return py::str(call("state_key")); }
  Value hyperparameters() const override { return to_tree(call("hyperparameters")); }
  Value state_dict() const override { return to_tree(call("state_dict")); }
  void load_state_dict(const Value& state) override { call("load_state_dict", state); }
};

}  // namespace

Loaders adapt_loaders(py::handle adapters) {
  Loaders loaders;
  if (adapters.is_none()) return loaders;
  for (const py::handle adapter : adapters) loaders.add(std::make_shared<PyLoader>(adapter));
  return loaders;
}

std::shared_ptr<DataModule> adapt_datamodule(const py::dict& hooks) {
  return std::make_shared<PyDataModule>(hooks);
}

}  // namespace nt::python

#pragma once

#include "adapters/components.hpp"
#include "adapters/values.hpp"

namespace nt::python {

/// The `DataSource` part of a Python module or data module.
template <class Base>
class PyDataSource : public Base {
 public:
  template <class... BaseArgs>
  explicit PyDataSource(py::dict functions, const BaseArgs&... base_args)
      : Base(base_args...), functions_(std::move(functions)) {}

  void prepare_data() override { call("prepare_data"); }
  bool prepare_data_per_node() const override { return py::bool_(call("prepare_data_per_node")); }
  Loaders train_dataloader() override { return adapt_loaders(call("train_dataloader")); }
  Loaders val_dataloader() override { return adapt_loaders(call("val_dataloader")); }
  Loaders test_dataloader() override { return adapt_loaders(call("test_dataloader")); }
  Loaders predict_dataloader() override { return adapt_loaders(call("predict_dataloader")); }

 protected:
  /// Calls the function of that name, or gives None if Python supplies none.
  template <class... Args>
  py::object call(const char* name, const Args&... args) const {
    const py::object function = find_hook(functions_, name);
    return function ? function(args...) : py::none();
  }

 private:
  py::dict functions_;
};

}  // namespace nt::python

#include "distributed/front_end.hpp"

#include <ifaddrs.h>
#include <netdb.h>
#include <pybind11/stl.h>

#include <torch/csrc/distributed/c10d/Store.hpp>

#include "adapters/values.hpp"
#include "common/areas.hpp"
#include "nshtrainer/data/balancing.hpp"
#include "nshtrainer/data/sampling.hpp"
#include "nshtrainer/distributed/config.hpp"
#include "nshtrainer/distributed/groups.hpp"
#include "nshtrainer/distributed/sync_batch_norm.hpp"
#include "nshtrainer/support/rank.hpp"

PYBIND11_DECLARE_HOLDER_TYPE(T, c10::intrusive_ptr<T>, true)

namespace nt::python {
namespace {

c10::intrusive_ptr<c10d::ProcessGroup> to_group(py::handle group) {
  return c10::intrusive_ptr<c10d::ProcessGroup>::reclaim_copy(group.cast<c10d::ProcessGroup*>());
}

class PyFrontEnd final : public FrontEnd {
 public:
  explicit PyFrontEnd(py::handle object) : object_(py::reinterpret_borrow<py::object>(object)) {}

  bool prefers_all_devices() const override { return py::bool_(call("prefers_all_devices")); }
  StartMethod start_method(StartMethod wanted) const override {
    return from_value<StartMethod>(to_tree(call("start_method", name_of(wanted))));
  }
  void identify(const std::string& id, const Ranks& ranks) override { call("identify", id, ranks); }
  void start_ranks(World& world, StartMethod method) override {
    call("start_ranks", &world, name_of(method));
  }
  ProcessGroups create_groups(World& world, c10::Device device, Duration timeout) override {
    const py::tuple groups = call("create_groups", &world, from_device(device), timeout.count());
    return {to_group(groups[0]), to_group(groups[1])};
  }
  void release_groups() override { call("release_groups"); }

  void block(const std::function<void()>& action) override {
    std::optional<py::gil_scoped_release> released;
    if (PyGILState_Check() != 0) released.emplace();
    action();
  }

  void end_process(int status) override {
    call("flush");
    FrontEnd::end_process(status);
  }

 private:
  template <class... Args>
  py::object call(const char* method, const Args&... args) const {
    return object_.attr(method)(args...);
  }

  py::object object_;
};

// torch.distributed takes an interface's name, and no address.
std::optional<std::string> gloo_interface(World& world) {
  const std::optional<std::string> address = world.gloo_address();
  ifaddrs* first = nullptr;
  if (!address || ::getifaddrs(&first) != 0) return std::nullopt;
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, ::freeifaddrs);
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    std::array<char, NI_MAXHOST> own{};
    if (entry->ifa_addr != nullptr &&
        ::getnameinfo(entry->ifa_addr, sizeof(sockaddr_in6), own.data(), own.size(), nullptr, 0,
                      NI_NUMERICHOST) == 0 &&
        *address == own.data()) {
      return entry->ifa_name;
    }
  }
  return std::nullopt;
}

void fork_interpreter(World& world) {
  PyOS_BeforeFork();
  try {
    world.fork();
  } catch (...) {
    PyOS_AfterFork_Parent();
    throw;
  }
  if (world.ranks().global == 0) {
    PyOS_AfterFork_Parent();
  } else {
    PyOS_AfterFork_Child();
  }
}

}  // namespace

std::shared_ptr<FrontEnd> adapt_front_end(py::handle front_end) {
  return std::make_shared<PyFrontEnd>(front_end);
}

void bind_distributed(py::module_& module) {
  py::class_<World>(module, "World")
      .def_property_readonly("ranks", &World::ranks)
      .def("gloo_interface", &gloo_interface)
      .def("store", &World::store, py::call_guard<py::gil_scoped_release>())
      .def("launch", &World::launch)
      .def("fork", &fork_interpreter);
  py::class_<Shard>(module, "Shard")
      .def(py::init<int64_t, int64_t, bool>())
      .def_readonly("index", &Shard::index)
      .def_readonly("seed", &Shard::seed)
      .def("size", &Shard::size)
      .def("indices", [](const Shard& shard, int64_t samples, bool shuffle, int64_t epoch) {
        return from_tensor(shard_indices(samples, shuffle, {.epoch = epoch, .shard = shard}));
      });
  module.def("balance",
             [](const std::vector<double>& sizes, int64_t parts) { return balance(sizes, parts); });
  module.def("process_rank", &process_rank);
  module.def("syncs_batch_norm", [] { return SyncBatchNormScope::active() != nullptr; });
  const py::class_<Strategy, Plugin, std::shared_ptr<Strategy>> strategy(module, "Strategy");
  module.def("create_strategy",
             [](const Value& tree) { return from_value<StrategyConfig>(tree)->create_strategy(); });
}

}  // namespace nt::python

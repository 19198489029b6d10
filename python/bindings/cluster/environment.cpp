#include "cluster/environment.hpp"

#include <pybind11/stl.h>

#include "common/areas.hpp"
#include "nshtrainer/plugins/environment.hpp"
#include "nshtrainer/plugins/launch.hpp"

namespace nt::python {
namespace {

class PyCluster final : public ClusterEnvironment {
 public:
  explicit PyCluster(py::handle environment)
      : environment_(py::reinterpret_borrow<py::object>(environment)) {
    const py::object native = call("_native_launch");
    launched_ = native.is_none() ? cluster_of([this] { return describe(); })
                                 : native.cast<std::shared_ptr<ClusterEnvironment>>();
  }

  std::string name() const override { return type_name(environment_); }
  bool launches_ranks() const override { return launched_->launches_ranks(); }
  Ranks ranks(const RankRequest& request) const override { return launched_->ranks(request); }
  Rendezvous rendezvous(const Ranks& ranks) const override { return launched_->rendezvous(ranks); }

  std::optional<std::string> job_id() const override {
    const py::object id = call("job_id");
    return id.is_none() ? std::nullopt : std::optional<std::string>(py::str(id));
  }
  std::optional<int64_t> restart_count() const override { return launched_->restart_count(); }
  std::vector<int> requeue_signals() const override {
    return call("requeue_signals").cast<std::vector<int>>();
  }
  void requeue() override { call("requeue"); }

 private:
  py::object call(const char* method) const { return environment_.attr(method)(); }

  Launch describe() const {
    Launch launch{.launcher = name(),
                  .every_rank = py::bool_(environment_.attr("creates_processes_externally")),
                  .node = py::int_(call("node_rank")),
                  .host = py::str(environment_.attr("main_address")),
                  .port = py::int_(environment_.attr("main_port"))};
    if (launch.every_rank) {
      launch.global = py::int_(call("global_rank"));
      launch.world_size = py::int_(call("world_size"));
      launch.local = py::int_(call("local_rank"));
    }
    return launch;
  }

  py::object environment_;
  std::shared_ptr<ClusterEnvironment> launched_;
};

}  // namespace

std::shared_ptr<ClusterEnvironment> to_cluster(py::handle environment) {
  return std::make_shared<PyCluster>(environment);
}

void bind_cluster(py::module_& module) {
  py::module_ cluster = module.def_submodule("cluster");
  py::class_<Ranks>(cluster, "Ranks")
      .def_readonly("global_rank", &Ranks::global)
      .def_readonly("local_rank", &Ranks::local)
      .def_readonly("node_rank", &Ranks::node)
      .def_readonly("world_size", &Ranks::world_size)
      .def_readonly("nodes", &Ranks::nodes);
  py::class_<Rendezvous>(cluster, "Rendezvous")
      .def_readonly("host", &Rendezvous::host)
      .def_readonly("port", &Rendezvous::port);
  py::class_<ClusterEnvironment, Plugin, std::shared_ptr<ClusterEnvironment>>(cluster,
                                                                              "Environment")
      .def("launches_ranks", &ClusterEnvironment::launches_ranks)
      .def(
          "ranks",
          [](const ClusterEnvironment& self, std::optional<int64_t> devices,
             std::optional<int64_t> nodes) { return self.ranks({devices, nodes}); },
          py::arg("devices") = py::none(), py::arg("nodes") = py::none())
      .def("rendezvous", &ClusterEnvironment::rendezvous)
      .def("job_id", &ClusterEnvironment::job_id)
      .def("requeue_signals", &ClusterEnvironment::requeue_signals)
      .def("requeue", &ClusterEnvironment::requeue);
  cluster.def("adapt", &to_cluster);
  cluster.def("create", [](const Value& tree) {
    return std::dynamic_pointer_cast<ClusterEnvironment>(
        from_value<PluginConfig>(tree)->create_plugin({}));
  });
}

}  // namespace nt::python

#include "adapters/components.hpp"

namespace nt::python {
namespace {

class PyGenerators final : public Generators {
 public:
  void seed(uint64_t seed) override { helper("seed")(seed); }
  void reseed(uint64_t seed) override { helper("reseed")(seed); }

  Dict state(c10::Device device) const override {
    Dict all = Generators::state(device);
    all.update(to_tree(helper("state")()).as_dict());
    return all;
  }

  void restore(const Dict& state, c10::Device device) override {
    Generators::restore(state, device);
    helper("restore")(Value(state));
  }

 private:
  static py::object helper(const char* name) {
    return py::module_::import("nshtrainer._adapters.generators").attr(name);
  }
};

}  // namespace

std::shared_ptr<Generators> python_generators() { return std::make_shared<PyGenerators>(); }

}  // namespace nt::python

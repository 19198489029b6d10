#pragma once

#include "adapters/hook_names.hpp"
#include "adapters/optimizer.hpp"
#include "adapters/values.hpp"

namespace nt::python {

/// Calls a hook with the batch's index, and with its loader's if there are several.
template <class... Leading>
py::object call_at(const py::object& hook, const BatchPosition& position,
                   const Leading&... leading) {
  return position.loader ? hook(leading..., position.index, *position.loader)
                         : hook(leading..., position.index);
}

/// The Python object in a batch.
inline const py::object& from_batch(const Batch& batch) { return batch.get<PyBatch>().object; }

/// Sends each of `Hooks` to Python if it is overridden there, and else to `native`, if any.
/// `hooks` holds the overridden ones, with any leading `trainer` and module arguments bound.
template <class Base>
class PyHooks : public Base {
 public:
  explicit PyHooks(py::dict hooks, std::shared_ptr<Callback> native = nullptr)
      : hooks_(std::move(hooks)), native_(std::move(native)) {}

 protected:
  py::object hook(const char* name) const { return find_hook(hooks_, name); }

  template <class ToPython, class Method, class... Args>
  void forward(const py::object& overridden, const ToPython& to_python, Method method,
               Args&... args) {
    if (overridden) {
      to_python(overridden);
    } else if (native_) {
      (native_.get()->*method)(args...);
    }
  }

  py::dict hooks_;
  std::shared_ptr<Callback> native_;

 public:
  // NOLINTBEGIN(bugprone-macro-parentheses)
#define NT_FORWARD(name, PARAMETERS, python_call, ...)                                     \
  const py::object name##_ = this->hook(#name);                                            \
  void name PARAMETERS override {                                                          \
    this->forward(                                                                         \
        name##_, [&](const py::object& f) { python_call; }, &Callback::name, __VA_ARGS__); \
  }
#define NT_PLAIN(name) NT_FORWARD(name, (Run & run), f(), run)
#define NT_ENTRY(name) NT_FORWARD(name, (Run & run, Entry entry), f(name_of(entry)), run, entry)
#define NT_OPTIMIZER(name) \
  NT_FORWARD(name, (Run & run, Optimizer & optimizer), f(from_optimizer(optimizer)), run, optimizer)
#define NT_CHECKPOINT(name) \
  NT_FORWARD(name, (Run & run, Dict & checkpoint), edit(f, checkpoint), run, checkpoint)
#define NT_BATCH_START(name)                                                 \
  NT_FORWARD(name, (Run & run, const Batch& batch, const BatchPosition& at), \
             call_at(f, at, from_batch(batch)), run, batch, at)
#define NT_BATCH_END(name)                                                                     \
  NT_FORWARD(name,                                                                             \
             (Run & run, const StepOutput& out, const Batch& batch, const BatchPosition& at),  \
             call_at(f, at, from_output(out, run.stage() == Stage::train), from_batch(batch)), \
             run, out, batch, at)
  // NOLINTEND(bugprone-macro-parentheses)

  // clang-format off
  NT_PLAIN_HOOKS(NT_PLAIN)
  NT_ENTRY_HOOKS(NT_ENTRY)
  NT_OPTIMIZER_HOOKS(NT_OPTIMIZER)
  NT_CHECKPOINT_HOOKS(NT_CHECKPOINT)
  NT_BATCH_HOOKS(NT_BATCH_START, start)
  NT_BATCH_HOOKS(NT_BATCH_END, end)
  NT_FORWARD(on_before_backward, (Run& run, const at::Tensor& loss), f(from_tensor(loss)), run, loss)

 private:
  // clang-format on
  static void edit(const py::object& hook, Dict& checkpoint) {
    const py::object editable = from_tree(checkpoint);
    hook(editable);
    checkpoint = std::move(to_tree(editable).as_dict());
  }
};

}  // namespace nt::python

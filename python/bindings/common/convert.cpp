#include "common/convert.hpp"

#include "nshtrainer/config/json.hpp"
#include "nshtrainer/core/state.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt::python {
namespace {

// A file's name need not be UTF-8, and Python spells its other bytes this way.
constexpr const char* kAnyBytes = "surrogateescape";

Value to_tree_at(py::handle object, size_t depth);

List to_items(py::handle sequence, size_t depth) {
  List items;
  items.reserve(py::len(sequence));
  for (const py::handle item : sequence) items.push_back(to_tree_at(item, depth + 1));
  return items;
}

// Subclasses stay objects, since a tree could not give them back as they were.
Value to_tree_at(py::handle object, size_t depth) {
  if (depth > kMaxNesting) throw py::value_error(concat("nested deeper than ", kMaxNesting));
  PyObject* raw = object.ptr();
  if (object.is_none()) return {};
  if (PyBool_Check(raw)) return raw == Py_True;
  if (PyFloat_CheckExact(raw)) return PyFloat_AS_DOUBLE(raw);
  if (PyUnicode_CheckExact(raw)) {
    const auto bytes =
        py::reinterpret_steal<py::bytes>(PyUnicode_AsEncodedString(raw, "utf-8", kAnyBytes));
    if (bytes) return std::string(bytes);
    PyErr_Clear();
  }
  if (PyList_CheckExact(raw)) return to_items(object, depth);
  if (PyTuple_CheckExact(raw)) return Tuple{to_items(object, depth)};
  if (PyLong_CheckExact(raw)) {
    int overflow = 0;
    const int64_t number = PyLong_AsLongLongAndOverflow(raw, &overflow);
    if (overflow == 0) return number;
  }
  if (PyDict_CheckExact(raw) || PyODict_CheckExact(raw)) {
    Dict dict;
    for (const py::handle key : object) {
      dict[to_tree_at(key, depth + 1)] = to_tree_at(object[key], depth + 1);
    }
    return dict;
  }
  if (is_plain_tensor(object)) return to_tensor(object);
  return Value::object(py::reinterpret_borrow<py::object>(object));
}

py::object from_text(const std::string& text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), kAnyBytes);
  if (decoded == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(decoded);
}

py::list from_items(const List& items) {
  py::list list(items.size());
  for (size_t i = 0; i < items.size(); ++i) list[i] = from_tree(items[i]);
  return list;
}

}  // namespace

Value to_tree(py::handle object) { return to_tree_at(object, 0); }

py::object from_tree(const Value& tree) {
  switch (tree.kind()) {
    case Value::Kind::null: return py::none();
    case Value::Kind::boolean: return py::bool_(tree.as_bool());
    case Value::Kind::integer: return py::int_(tree.as_int());
    case Value::Kind::real: return py::float_(tree.as_double());
    case Value::Kind::string: return from_text(tree.as_string());
    case Value::Kind::list: return from_items(tree.as_list());
    case Value::Kind::tuple: return py::tuple(from_items(tree.as_list()));
    case Value::Kind::dict: {
      py::dict dict;
      for (const auto& [key, item] : tree.as_dict()) dict[from_tree(key)] = from_tree(item);
      return dict;
    }
    case Value::Kind::object: break;
  }
  if (const auto* tensor = tree.get_if<at::Tensor>()) return from_tensor(*tensor);
  if (const auto* object = tree.get_if<py::object>()) return *object;
  return py::none();
}

std::string type_name(py::handle object) {
  return py::type::handle_of(object).attr("__name__").cast<std::string>();
}

}  // namespace nt::python

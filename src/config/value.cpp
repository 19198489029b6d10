#include "nshtrainer/config/value.hpp"

#include <algorithm>
#include <cmath>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

Value::Value() = default;
Value::Value(double number) : data_(number) {}
Value::Value(std::string text) : data_(std::move(text)) {}
Value::Value(std::string_view text) : data_(std::string(text)) {}
Value::Value(const char* text) : data_(std::string(text)) {}
Value::Value(List list) : data_(std::move(list)) {}
Value::Value(Tuple tuple) : data_(std::move(tuple)) {}
Value::Value(Dict dict) : data_(std::move(dict)) {}
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value::~Value() = default;

// `other` may be a child of this value, so it is taken out before the old content goes.
Value& Value::operator=(const Value& other) {
  *this = Value(other);
  return *this;
}

Value& Value::operator=(Value&& other) noexcept {
  auto taken = std::move(other.data_);
  data_ = std::move(taken);
  return *this;
}

Value Value::object(std::any object) {
  Value value;
  value.data_.emplace<std::any>(std::move(object));
  return value;
}

template <class T>
const T& Value::held(const char* expected) const {
  if (const T* content = std::get_if<T>(&data_)) return *content;
  throw Error(concat("expected ", expected, ", got ", summary()));
}

bool Value::as_bool() const { return held<bool>("true or false"); }
int64_t Value::as_int() const { return held<int64_t>("an integer"); }
const std::string& Value::as_string() const { return held<std::string>("text"); }
const Dict& Value::as_dict() const { return held<Dict>("a mapping"); }
Dict& Value::as_dict() { return const_cast<Dict&>(std::as_const(*this).as_dict()); }
List& Value::as_list() { return const_cast<List&>(std::as_const(*this).as_list()); }

double Value::as_double() const {
  return kind() == Kind::integer ? static_cast<double>(as_int()) : held<double>("a number");
}

const List& Value::as_list() const {
  return kind() == Kind::tuple ? std::get<Tuple>(data_).items : held<List>("a list");
}

std::string Value::summary() const {
  constexpr size_t kLongestText = 60;
  switch (kind()) {
    case Kind::null: return "null";
    case Kind::boolean: return as_bool() ? "true" : "false";
    case Kind::integer: return std::to_string(as_int());
    case Kind::real: return format_exact(as_double());
    case Kind::string: return in_quotes(clip_to_width(as_string(), kLongestText));
    case Kind::list:
    case Kind::tuple: return concat("a list of ", as_list().size());
    case Kind::dict: return "a mapping";
    case Kind::object: break;
  }
  return "an object";
}

bool Value::operator==(const Value& other) const {
  if (is_string() && other.is_string()) return as_string() == other.as_string();
  if (kind() == Kind::integer && other.kind() == Kind::integer) return as_int() == other.as_int();
  if (is_number() && other.is_number()) {
    const double a = as_double();
    const double b = other.as_double();
    return a == b || (std::isnan(a) && std::isnan(b));
  }
  if (is_sequence() && other.is_sequence()) return as_list() == other.as_list();
  if (kind() != other.kind()) return false;
  if (is_dict()) return as_dict() == other.as_dict();
  return kind() == Kind::boolean ? as_bool() == other.as_bool() : is_null();
}

}  // namespace nt

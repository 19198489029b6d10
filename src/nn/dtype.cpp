#include "nshtrainer/nn/dtype.hpp"

#include <algorithm>
#include <array>

namespace nt {
namespace {

struct NamedDType {
  std::string_view name;
  c10::ScalarType type;
};

constexpr auto kDTypes = [] {
  using enum c10::ScalarType;
  return std::to_array<NamedDType>({
      {"float32", Float},
      {"float", Float},
      {"float64", Double},
      {"double", Double},
      {"float16", Half},
      {"half", Half},
      {"bfloat16", BFloat16},
      {"float8_e4m3fn", Float8_e4m3fn},
      {"float8_e4m3fnuz", Float8_e4m3fnuz},
      {"float8_e5m2", Float8_e5m2},
      {"float8_e5m2fnuz", Float8_e5m2fnuz},
      {"uint8", Byte},
      {"uint16", UInt16},
      {"uint32", UInt32},
      {"uint64", UInt64},
      {"int8", Char},
      {"int16", Short},
      {"short", Short},
      {"int32", Int},
      {"int", Int},
      {"int64", Long},
      {"long", Long},
      {"complex32", ComplexHalf},
      {"chalf", ComplexHalf},
      {"complex64", ComplexFloat},
      {"cfloat", ComplexFloat},
      {"complex128", ComplexDouble},
      {"cdouble", ComplexDouble},
      {"quint8", QUInt8},
      {"qint8", QInt8},
      {"qint32", QInt32},
      {"bool", Bool},
      {"quint4x2", QUInt4x2},
      {"quint2x4", QUInt2x4},
      {"bits1x8", Bits1x8},
      {"bits2x4", Bits2x4},
      {"bits4x2", Bits4x2},
      {"bits8", Bits8},
      {"bits16", Bits16},
  });
}();

}  // namespace

c10::ScalarType DTypeConfig::torch_dtype() const {
  return std::ranges::find(kDTypes, validated(*this).name, &NamedDType::name)->type;
}

void DTypeConfig::describe(Fields<DTypeConfig>& f) {
  std::vector<std::string> names;
  names.reserve(kDTypes.size());
  for (const NamedDType& dtype : kDTypes) names.emplace_back(dtype.name);
  f.doc("A tensor's element type.");
  f.add("name", &DTypeConfig::name, "Its name in `torch`.").required().one_of(names);
}

}  // namespace nt

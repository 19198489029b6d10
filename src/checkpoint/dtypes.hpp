#pragma once

#include <c10/core/ScalarType.h>

#include <array>
#include <string_view>
#include <utility>

namespace nt::pickle {

/// The types that a file names by a storage class of `torch`. Later types use untyped storage,
/// and are named beside it.
inline constexpr auto kStorageClasses =
    std::to_array<std::pair<c10::ScalarType, std::string_view>>({
        {c10::kFloat, "FloatStorage"},
        {c10::kDouble, "DoubleStorage"},
        {c10::kHalf, "HalfStorage"},
        {c10::kBFloat16, "BFloat16Storage"},
        {c10::kLong, "LongStorage"},
        {c10::kInt, "IntStorage"},
        {c10::kShort, "ShortStorage"},
        {c10::kChar, "CharStorage"},
        {c10::kByte, "ByteStorage"},
        {c10::kBool, "BoolStorage"},
        {c10::kComplexFloat, "ComplexFloatStorage"},
        {c10::kComplexDouble, "ComplexDoubleStorage"},
    });

}  // namespace nt::pickle

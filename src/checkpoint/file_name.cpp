#include "nshtrainer/checkpoint/file_name.hpp"

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

std::string format_name_part(const Value& value, std::string format) {
  if (value.is_string()) return value.as_string();
  if (format.empty() || !value.is_number()) return value.summary();
  const bool whole = value.kind() == Value::Kind::integer;
  if (format.ends_with('d')) format.replace(format.size() - 1, 1, ".0f");
  if (whole && format.find_first_of("efgEFG") == std::string::npos) format += ".0f";
  return format_number(value.as_double(), format);
}

// A metric's own name may hold a colon, so the whole field is tried as a key first.
std::string fill_field(std::string_view field, const Dict& values, bool label) {
  const size_t colon = values.contains(field) ? std::string_view::npos : field.rfind(':');
  const std::string_view key = field.substr(0, colon);
  const Value* value = values.find(key);
  if (value == nullptr) {
    warn(concat("a checkpoint's file name uses ", in_quotes(key), ", which has not been logged"));
    return "";
  }
  const std::string format(colon == std::string_view::npos ? "" : field.substr(colon + 1));
  return concat(label ? key : "", label ? "=" : "", format_name_part(*value, format));
}

}  // namespace

std::string format_file_name(std::string_view pattern, const Dict& values, bool label) {
  std::string name;
  for (std::string_view rest = pattern; !rest.empty();) {
    size_t used = 1;
    if (rest.starts_with("{{") || rest.starts_with("}}")) {
      name += rest[used++];
    } else if (rest[0] != '{' && rest[0] != '}') {
      name += rest[0];
    } else if (const size_t end = rest.find('}'); rest[0] == '{' && end != std::string_view::npos) {
      name += fill_field(rest.substr(1, end - 1), values, label);
      used = end + 1;
    } else {
      throw UsageError(concat("the file name ", in_quotes(pattern), " has an unmatched brace"));
    }
    rest.remove_prefix(used);
  }
  return safe_file_name(name.empty() ? "checkpoint" : name);
}

std::string format_duration_for_name(Duration duration) {
  auto seconds = static_cast<int64_t>(duration.count());
  std::vector<std::string> parts;
  for (const auto& [length, unit] : {std::pair(86400, 'd'), {3600, 'h'}, {60, 'm'}, {1, 's'}}) {
    if (seconds >= length) parts.push_back(concat(seconds / length, unit));
    seconds %= length;
  }
  return parts.empty() ? "0s" : join(parts, "_");
}

}  // namespace nt

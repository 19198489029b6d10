#include <yaml-cpp/emitter.h>
#include <yaml-cpp/emittermanip.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "nshtrainer/config/json.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

// YAML 1.1 readers take an exponent without a decimal point for text.
std::string yaml_number(double number) {
  if (std::isnan(number)) return ".nan";
  if (std::isinf(number)) return number > 0 ? ".inf" : "-.inf";
  std::string text = format_exact(number);
  if (text.find('.') == std::string::npos) text.insert(text.find('e'), ".0");
  return text;
}

// Whether the text could be read back as a flag or a number if it stood without quotes.
bool needs_quotes(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  constexpr std::array kWords = {"true", "false", "yes", "no", "on", "off", "y", "n", "null"};
  return text.empty() || text[0] < 'a' || text[0] > 'z' || std::ranges::count(kWords, text) > 0;
}

void emit(YAML::Emitter& out, const Value& tree) {
  if (tree.is_dict()) {
    out << (tree.as_dict().empty() ? YAML::Flow : YAML::Block) << YAML::BeginMap;
    for (const auto& [key, item] : tree.as_dict()) {
      emit(out << YAML::Key, key);
      emit(out << YAML::Value, item);
    }
    out << YAML::EndMap;
  } else if (tree.is_sequence()) {
    out << (tree.as_list().empty() ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
    for (const Value& item : tree.as_list()) emit(out, item);
    out << YAML::EndSeq;
  } else if (tree.is_string()) {
    if (needs_quotes(tree.as_string())) out << YAML::DoubleQuoted;
    out << tree.as_string();
  } else if (tree.is_null()) {
    out << YAML::LowerNull << YAML::Null;
  } else {
    out << (tree.kind() == Value::Kind::real ? yaml_number(tree.as_double()) : tree.summary());
  }
}

}  // namespace

std::string format_yaml(const Value& tree) {
  YAML::Emitter out;
  emit(out, tree);
  return concat(out.c_str(), '\n');
}

}  // namespace nt

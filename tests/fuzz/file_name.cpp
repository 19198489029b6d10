#include "nshtrainer/checkpoint/file_name.hpp"

#include <cmath>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/messages.hpp"
#include "target.hpp"

void nt::fuzz::check(std::string_view input) {
  static const Dict values{{"epoch", 3},    {"step", INT64_MAX}, {"val/loss", 0.25},
                           {"a:b", -1e300}, {"nan", NAN},        {"text", "../x"},
                           {"flag", true},  {"none", nullptr}};
  set_message_handler([](Severity, std::string_view) {});
  for (const bool label : {false, true}) {
    try {
      const std::string name = format_file_name(input, values, label);
      require(!name.empty() && name != "." && name != ".." && name.find('/') == std::string::npos &&
                  name.find('\0') == std::string::npos,
              "a name is one path component");
    } catch (const UsageError&) {
      return;
    }
  }
}

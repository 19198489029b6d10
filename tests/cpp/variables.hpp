#pragma once

#include <cstdlib>
#include <map>
#include <optional>
#include <string>

namespace nt::test {

/// Sets environment variables while it lives, and then puts back what was there.
class Variables {
 public:
  // NOLINTBEGIN(concurrency-mt-unsafe)
  Variables(std::initializer_list<std::pair<std::string, std::string>> values) {
    for (const auto& [name, value] : values) {
      const char* before = std::getenv(name.c_str());
      before_[name] = before != nullptr ? std::optional<std::string>(before) : std::nullopt;
      setenv(name.c_str(), value.c_str(), 1);
    }
  }
  Variables(const Variables&) = delete;
  Variables& operator=(const Variables&) = delete;
  ~Variables() {
    for (const auto& [name, value] : before_) {
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    }
  }
  // NOLINTEND(concurrency-mt-unsafe)

 private:
  std::map<std::string, std::optional<std::string>> before_;
};

}  // namespace nt::test

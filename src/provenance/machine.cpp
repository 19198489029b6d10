#include "nshtrainer/provenance/machine.hpp"

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <ctime>
#include <fstream>
#include <set>

#include "nshtrainer/support/text.hpp"
#include "provenance/gpus.hpp"
#include "provenance/parsing.hpp"

namespace nt {
namespace {

// The first `key: value` line of a file in /proc.
std::optional<std::string> proc_field(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const size_t colon = line.find(':');
    if (colon != std::string::npos && parsing::trimmed(line.substr(0, colon)) == key) {
      return parsing::trimmed(line.substr(colon + 1));
    }
  }
  return std::nullopt;
}

std::optional<int64_t> memory_bytes(std::string_view key) {
  const std::string text = proc_field("/proc/meminfo", key).value_or("");
  const auto kibibytes = parsing::number(text.substr(0, text.find(' ')));
  return kibibytes ? std::optional(*kibibytes * 1024) : std::nullopt;
}

std::optional<std::string> cpu_property(int64_t cpu, std::string_view name) {
  std::ifstream file(concat("/sys/devices/system/cpu/cpu", cpu, '/', name));
  std::string line;
  return std::getline(file, line) ? std::optional(line) : std::nullopt;
}

std::optional<double> clock_megahertz(std::string_view name) {
  const auto kilohertz = parsing::number<double>(cpu_property(0, name));
  return kilohertz ? std::optional(*kilohertz / 1000) : std::nullopt;
}

std::optional<int64_t> count_cores() {
  std::set<std::string> cores;
  for (int64_t cpu = 0, count = ::sysconf(_SC_NPROCESSORS_CONF); cpu < count; ++cpu) {
    if (auto core = cpu_property(cpu, "topology/thread_siblings_list")) cores.insert(*core);
  }
  return cores.empty() ? std::nullopt : std::optional(std::ssize(cores));
}

std::optional<std::string> user_name() {
  if (auto name = parsing::variable("USER")) return name;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  ::getpwuid_r(::getuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? std::optional<std::string>(entry.pw_name) : std::nullopt;
}

}  // namespace

std::string host_name() {
  utsname names{};
  ::uname(&names);
  return names.nodename;
}

EnvironmentLinuxEnvironmentConfig capture_linux() {
  utsname names{};
  ::uname(&names);
  timespec since_boot{};
  ::clock_gettime(CLOCK_BOOTTIME, &since_boot);
  EnvironmentLinuxEnvironmentConfig system{
      .user = user_name(),
      .hostname = names.nodename,
      .system = names.sysname,
      .release = names.release,
      .version = names.version,
      .machine = names.machine,
      .processor = proc_field("/proc/cpuinfo", "model name"),
      .cpu_count = ::sysconf(_SC_NPROCESSORS_ONLN),
      .memory = memory_bytes("MemTotal"),
      .uptime = std::chrono::seconds(since_boot.tv_sec),
      .boot_time = static_cast<double>(std::time(nullptr) - since_boot.tv_sec),
  };
  if (std::array<double, 3> load{}; ::getloadavg(load.data(), 3) == 3) system.load_avg = load;
  return system;
}

EnvironmentHardwareConfig capture_hardware() {
  EnvironmentHardwareConfig hardware{
      .cpu_count_physical = count_cores(),
      .cpu_count_logical = ::sysconf(_SC_NPROCESSORS_ONLN),
      .cpu_frequency_current = parsing::number<double>(proc_field("/proc/cpuinfo", "cpu MHz")),
      .cpu_frequency_min = clock_megahertz("cpufreq/cpuinfo_min_freq"),
      .cpu_frequency_max = clock_megahertz("cpufreq/cpuinfo_max_freq"),
      .ram_total = memory_bytes("MemTotal"),
      .ram_available = memory_bytes("MemAvailable"),
  };
  std::error_code error;
  if (const auto disk = std::filesystem::space("/", error); !error) {
    hardware.disk_total = disk.capacity;
    hardware.disk_used = disk.capacity - disk.free;
    hardware.disk_free = disk.available;
  }
  add_gpus(hardware);
  return hardware;
}

}  // namespace nt

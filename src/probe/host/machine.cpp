#include "probe/host/machine.hpp"

#include <sys/utsname.h>

#include "base/files/read_file.hpp"
#include "base/system/environment.hpp"
#include "base/text/text.hpp"

namespace hiwater {
namespace {

std::string field_in_file(const std::string& path, std::string_view key) {
  const auto text = read_file(path);
  std::string value(text ? value_of(text.value(), key).value_or("") : "");
  value.erase(0, value.find_first_not_of(": \""));
  value.erase(value.find_last_not_of('"') + 1);
  return value;
}

}  // namespace

Machine describe_host() {
  utsname system{};
  ::uname(&system);
  const std::string chosen_name = environment_variable("HIWATER_MACHINE").value_or("");
  return {.name = chosen_name.empty() ? system.nodename : chosen_name,
          .os = field_in_file("/etc/os-release", "PRETTY_NAME="),
          .kernel = system.release,
          .arch = system.machine,
          .cpu = field_in_file("/proc/cpuinfo", "model name"),
          .cpu_count = static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN)),
          .memory = Bytes{::sysconf(_SC_PHYS_PAGES)} * ::sysconf(_SC_PAGESIZE)};
}

}  // namespace hiwater

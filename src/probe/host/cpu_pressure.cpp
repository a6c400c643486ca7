#include "probe/host/cpu_pressure.hpp"

#include "base/files/read_file.hpp"
#include "base/text/text.hpp"

namespace hiwater {

std::optional<double> seconds_of_cpu_pressure() {
  const auto text = read_file("/proc/pressure/cpu");
  // "some avg10=1.50 avg60=25.96 avg300=27.08 total=818497578", in microseconds.
  const std::string_view line = text ? value_of(text.value(), "some ").value_or("") : "";
  const auto total = to_number<double>(line.substr(line.rfind('=') + 1));
  return total ? std::optional(*total / 1e6) : std::nullopt;
}

}  // namespace hiwater

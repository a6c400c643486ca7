// `stats_calculator FUNCTION ARGUMENT VALUE…` prints our answer, for a test to hold against
// SciPy's.

#include <cstdio>
#include <string>

#include "stats/confidence_sequence.hpp"
#include "stats/student.hpp"

int main(int argc, char** argv) {
  using namespace hiwater::stats;
  const std::string function = argv[1];
  const double argument = std::strtod(argv[2], nullptr);
  std::vector<double> values;
  for (int i = 3; i < argc; ++i) values.push_back(std::strtod(argv[i], nullptr));

  const auto print = [](double number) { std::printf("%.17g\n", number); };
  std::optional<Interval> interval;
  if (function == "t") {
    for (const double degrees_of_freedom : values) print(t_critical(argument, degrees_of_freedom));
  }
  if (function == "quantile") print(quantile(values, argument));
  if (function == "deviation") print(spread(values).deviation);
  if (function == "median") interval = median_interval(values, argument);
  const auto centre = function == "running" ? confidence_sequence(values, argument) : std::nullopt;
  if (centre) interval = centre->interval;
  if (interval) print(interval->low), print(interval->high);
}

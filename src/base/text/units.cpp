#include "base/text/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <optional>

#include "base/text/text.hpp"
#include "hiwater/error.hpp"

namespace hiwater {
namespace {

struct Suffix {
  std::string_view spellings;  // Separated by spaces.
  double factor;
};

std::optional<double> factor_among(std::initializer_list<Suffix> suffixes, std::string_view typed) {
  for (const Suffix& suffix : suffixes) {
    for (const std::string_view spelling : words(suffix.spellings)) {
      if (spelling == typed) return suffix.factor;
    }
  }
  return std::nullopt;
}

std::optional<double> factor_of(std::string_view suffix, std::string_view base_unit) {
  if (suffix.empty() || suffix == base_unit) return 1;
  if (base_unit == unit::bytes) {
    // A bare letter is binary, as for Docker, Slurm and the JVM.
    return factor_among({{"b byte", 1},
                         {"k ki kib", 0x1p10},
                         {"m mi mib", 0x1p20},
                         {"g gi gib", 0x1p30},
                         {"t ti tib", 0x1p40},
                         {"kb", 1e3},
                         {"mb", 1e6},
                         {"gb", 1e9},
                         {"tb", 1e12}},
                        suffix);
  }
  if (base_unit == unit::seconds) {
    return factor_among({{"ns", 1e-9},
                         {"us µs μs usec", 1e-6},
                         {"ms msec", 1e-3},
                         {"s sec secs second", 1},
                         {"m min mins minute minutes", 60},
                         {"h hr hrs hour hours", 3600},
                         {"d day days", 86400}},
                        suffix);
  }
  if (base_unit == unit::joules) {
    return factor_among({{"j joule", 1}, {"kj", 1e3}, {"wh", 3600}, {"kwh", 3.6e6}}, suffix);
  }
  if (base_unit == unit::percent) return factor_among({{"%", 1}}, suffix);
  return std::nullopt;
}

/// Consumes one number and its unit from `text`, and returns the value in `base_unit`.
std::optional<double> take_term(std::string_view& text, std::string_view base_unit,
                                bool may_be_bare) {
  double number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || number < 0) return std::nullopt;
  text.remove_prefix(stop - text.data());
  const std::size_t end = std::min(text.find_first_of("0123456789"), text.size());
  const std::string_view suffix = trim(text.substr(0, end));
  text.remove_prefix(end);
  if (suffix.empty() && !(may_be_bare && text.empty())) return std::nullopt;
  const auto factor = factor_of(suffix, base_unit);
  return factor ? std::optional(number * *factor) : std::nullopt;
}

std::string_view examples_of(std::string_view base_unit) {
  if (base_unit == unit::bytes) return "a size such as 512MiB, 2GB or 1.5g";
  if (base_unit == unit::seconds) return "a duration such as 300ms, 30s or 2min";
  if (base_unit == unit::joules) return "an energy such as 500J, 2kJ or 1Wh";
  if (base_unit == unit::percent) return "a share such as 80%";
  return "a number";
}

std::string three_digits(double value) {
  const double size = std::abs(value);
  return fmt::format("{:.{}f}", value, size >= 99.95 || size == 0 ? 0 : size >= 9.995 ? 1 : 2);
}

std::string with_prefix(double value, double step, std::initializer_list<std::string_view> names) {
  const std::string_view* name = names.begin();
  for (; name + 1 != names.end() && std::abs(value) >= step - 0.5; ++name) value /= step;
  return fmt::format("{} {}", three_digits(value), *name);
}

std::string format_duration(double seconds) {
  if (seconds == 0) return "0 s";
  if (seconds > 1e9) return fmt::format("{:.3g} s", seconds);
  if (seconds < 119.5) return with_prefix(seconds * 1e9, 1000, {"ns", "µs", "ms", "s"});
  const auto whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

}  // namespace

double parse_quantity(std::string_view text, std::string_view base_unit, std::string_view where) {
  const std::string lower = lower_case(trim(text));
  std::string_view rest = lower;
  std::optional<double> total = take_term(rest, base_unit, true);
  while (total && !rest.empty() && base_unit == unit::seconds) {
    const auto term = take_term(rest, base_unit, false);
    total = term ? std::optional(*total + *term) : std::nullopt;
  }
  // The upper limit makes every quantity fit in an int64, and rejects "inf" and "nan".
  if (total && rest.empty() && *total < 0x1p62) return *total;
  throw Error(fmt::format("{}: cannot read '{}'", where, text),
              fmt::format("give {}", examples_of(base_unit)));
}

BaseUnit to_base_unit(std::string_view spelling) {
  if (spelling == "ns") return {unit::seconds, 1e-9};  // Fast path: importers ask for every row.
  if (spelling == unit::seconds || spelling == unit::bytes) return {std::string(spelling)};
  spelling = trim(spelling);
  if (spelling == "bps") return {unit::bytes_per_second};  // RAPIDS means bytes, not bits.
  if (spelling == "%") return {unit::percent};
  // Single-letter units are ambiguous, so only "s" and "B" are recognised.
  const std::string lower =
      spelling.size() > 1 || spelling == "s" || spelling == "B" ? lower_case(spelling) : "?";
  for (const char* base : {unit::seconds, unit::bytes}) {
    if (const auto factor = lower.empty() ? std::nullopt : factor_of(lower, base))
      return {base, *factor};
  }
  return {std::string(spelling)};
}

std::string format_quantity(double value, std::string_view base_unit) {
  if (base_unit == unit::bytes) {
    if (std::abs(value) < 1023.5) return fmt::format("{:.0f} B", value);
    return with_prefix(value / 1024, 1024, {"KiB", "MiB", "GiB", "TiB", "PiB"});
  }
  if (base_unit == unit::seconds) return format_duration(value);
  if (base_unit == unit::joules) return with_prefix(value, 1000, {"J", "kJ", "MJ", "GJ"});
  if (base_unit == unit::percent) return fmt::format("{:.0f}%", value);
  if (base_unit == unit::hertz) return fmt::format("{:.0f} MHz", value / 1e6);
  if (base_unit == unit::celsius) return fmt::format("{:.0f}°C", value);
  if (base_unit == unit::per_second)
    return with_prefix(value, 1000, {"/s", "k/s", "M/s", "G/s", "T/s"});
  if (base_unit == unit::bytes_per_second) return format_quantity(value, unit::bytes) + "/s";
  if (base_unit == unit::watts) return fmt::format("{:.0f} W", value);
  return std::string(trim(fmt::format("{:.4g} {}", value, base_unit)));
}

}  // namespace hiwater

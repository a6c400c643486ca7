#include "history/index/figure_rows.hpp"

#include <array>
#include <charconv>

#include "base/hash/digest.hpp"
#include "base/text/text.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {
namespace {

constexpr const char* placeholder_bound_reason = "the stored record says why";

void append_number(std::string& text, double number) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

std::string_view take_until(std::string_view& text, char end) {
  const std::string_view part = text.substr(0, text.find(end));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

}  // namespace

std::int64_t hash_key(std::string_view identity) {
  return static_cast<std::int64_t>(
      to_number<std::uint64_t>(digest_of(identity).substr(0, 16), 16).value_or(0) >> 1U);
}

std::string encode_case(const Result& result) {
  json::Writer out;
  out.object([&] {
    out.field("name", result.name);
    write_params(out.key("params"), result.params);
    if (result.status != Status::ok) out.field("status", name_of(result.status));
    out.field_unless_empty("version", result.version);
    out.key("devices").objects(result.devices, [&](const DeviceResult& device) {
      out.field("name", device.identity.name);
    });
    out.key("metrics").object([&] {
      for (const Metric& metric : result.metrics) {
        if (!metric.figure.is_known()) continue;
        out.key(metric.name).object([&] {
          out.field("unit", metric.unit);
          out.field("value", 0);
          if (metric.better)
            out.field("better", metric.better == Direction::higher ? "higher" : "lower");
        });
      }
    });
  });
  return out.take();
}

Result decode_case(std::string_view text, const std::string& location) {
  return read_bare_result(json::Document(text, location).root());
}

std::string encode_numbers(const Result& result) {
  std::string text;
  for (const Metric& metric : result.metrics) {
    if (!metric.figure.is_known()) continue;
    append_number(text, metric.figure.face_value());
    text.append(",").append(name_of(metric.figure.bounds()));
    for (const char* name : {"q1", "q3"}) {
      text += ',';
      if (const auto given = metric.statistics.find(name); given != metric.statistics.end())
        append_number(text, given->second);
    }
    for (const double sample : metric.samples) append_number(text += ',', sample);
    text += ';';
  }
  return text;
}

Result decode_result(Result definition, std::string_view numbers) {
  for (Metric& metric : definition.metrics) {
    std::string_view fields = take_until(numbers, ';');
    const auto value = to_number<double>(take_until(fields, ','));
    metric.figure = value ? Figure(*value) : Figure(Unavailable{.detail = "the index is damaged"});
    const std::string_view bounds = take_until(fields, ',');
    if (bounds == "lower" || bounds == "both")
      metric.figure.mark_lower_bound(placeholder_bound_reason);
    if (bounds == "upper" || bounds == "both")
      metric.figure.mark_upper_bound(placeholder_bound_reason);
    for (const char* name : {"q1", "q3"}) {
      if (const auto quartile = to_number<double>(take_until(fields, ',')))
        metric.statistics[name] = *quartile;
    }
    while (const auto sample = to_number<double>(take_until(fields, ',')))
      metric.samples.push_back(*sample);
  }
  return definition;
}

}  // namespace hiwater

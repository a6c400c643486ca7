// Reads the output of Catch2's --reporter xml. Times are in nanoseconds:
//   <TestCase name="sorts"><BenchmarkResults name="quick"><mean value="2500"/>…

#include <fmt/format.h>

#include <algorithm>

#include "base/text/text.hpp"
#include "base/text/xml_reader.hpp"
#include "formats/figures.hpp"
#include "formats/table_text.hpp"

namespace hiwater {
namespace {

double seconds_from_nanoseconds(const XmlElement& element, const std::string& source) {
  const auto value = parse_cell_number(element.attribute("value"));
  if (!(value >= 0.0))
    throw Error(fmt::format("{}:{}: {}: expected a time of 0 or more, found '{}'", source,
                            element.line, element.name, element.attribute("value")));
  return *value * 1e-9;
}

/// The root element is Catch2TestRun in version 3, and Catch in version 2.
std::size_t find_root_element(std::string_view text) {
  return std::min(text.find("<Catch2TestRun"), text.find("<Catch name="));
}

bool has_catch2_root(std::string_view line) {
  return find_root_element(line) != std::string_view::npos;
}

MaybeRecord read_catch2_xml(const TextInput& input) {
  std::string_view text = input.text;
  const std::size_t begin = find_root_element(text);
  if (begin == std::string_view::npos) return std::nullopt;
  const auto first_line = count_line_feeds(text.substr(0, begin)) + 1;
  text.remove_prefix(begin);
  if (const std::size_t end = text.rfind("</Catch"); end != std::string_view::npos)
    text = text.substr(0, text.find('\n', end));

  Record record;
  read_xml(text, input.source, first_line, [&](const XmlElement& element, auto ancestors) {
    if (element.name == "BenchmarkResults") {
      std::vector<std::string> tests;
      for (const XmlElement& outer : ancestors) {
        if (outer.name == "TestCase" || outer.name == "Section")
          tests.push_back(outer.attribute("name"));
      }
      add_result(record.results,
                 {element.attribute("name"), {{"test", join(tests, " / ")}}, Status::failed});
    } else if (!ancestors.empty() && ancestors.back().name == "BenchmarkResults") {
      Result& result = record.results.back();
      if (element.name == "failed") result.message = element.attribute("message");
      if (element.name == "mean") {
        result.status = Status::ok;
        result.metrics = {mean_metric(seconds_from_nanoseconds(element, input.source))};
      }
      if (element.name == "standardDeviation" && !result.metrics.empty() &&
          parse_cell_number(element.attribute("value")) > 0.0)
        result.metrics.front().statistics["stddev"] =
            seconds_from_nanoseconds(element, input.source);
    }
  });
  return record;
}

}  // namespace

Format catch2_xml_format() {
  return {.title = "Catch2",
          .source = "Catch2",
          .recognises_line = has_catch2_root,
          .read_text = read_catch2_xml};
}

}  // namespace hiwater

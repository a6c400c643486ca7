#include "record/json/phases_json.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace hiwater {

void write_phase_timeline(json::Writer& out, const PhaseTimeline& timeline, double seconds) {
  constexpr std::size_t max_spans = 1000;
  std::vector<PhaseSpan> spans = timeline.spans;
  double min_span_seconds = std::max(seconds / 1000, 1e-5);
  do {
    std::erase_if(spans, [&](auto& span) {
      return span.end_seconds - span.start_seconds < min_span_seconds;
    });
    min_span_seconds *= 2;
  } while (spans.size() > max_spans && min_span_seconds < seconds);

  const auto rounded = [](double time_seconds) { return std::round(time_seconds * 1e5) / 1e5; };
  out.object([&] {
    out.field_or_null("host_peak", timeline.host_peak);
    out.field_or_null("gpu_peak", timeline.gpu_peak);
    out.field_or_null("died", timeline.died);
    out.key("paths").array(timeline.paths);
    out.key("spans").array(spans, [&](const PhaseSpan& span) {
      out.array(
          std::array{double(span.path), rounded(span.start_seconds), rounded(span.end_seconds)});
    });
  });
}

PhaseTimeline read_phase_timeline(const json::Node& node) {
  PhaseTimeline timeline{node.label_at("host_peak"), node.label_at("gpu_peak"),
                         node.label_at("died")};
  for (const json::Node& path : node.items_at("paths")) timeline.paths.push_back(path.label());
  for (const json::Node& span : node.items_at("spans")) {
    const std::vector<json::Node> parts = span.items();
    if (parts.size() != 3 || std::size_t(parts[0].integer()) >= timeline.paths.size())
      span.reject("expected [path, start, end]");
    timeline.spans.push_back(
        {std::size_t(parts[0].integer()), parts[1].number(), parts[2].number()});
  }
  return timeline;
}

}  // namespace hiwater

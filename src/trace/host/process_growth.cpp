#include "trace/host/process_growth.hpp"

#include <cmath>

#include "trace/host/line_series.hpp"

namespace hiwater {
namespace {

/// Python's and the allocators' own tables grow by about this much in a run that does not leak.
constexpr double line_resolution_bytes = 2 * mib;
constexpr double sum_resolution_bytes = 4 * mib;

/// Memory that is gathered faster than this is taken to be the construction of one object.
constexpr double max_step_seconds = 0.3;

struct Floors {
  std::vector<CompactSnapshot> snapshots;
  std::vector<double> wall_seconds;  ///< Of each snapshot.
};

/// The process's floors, with its seconds of work as their time. A window in which imports
/// allocated is start-up, wherever in the run it lies, and is left out.
Floors floors_without_imports(const ProcessHistory& history, RowBuilder& row_builder,
                              ProcessGrowth& found) {
  constexpr double min_imported_bytes = 256 * kib;
  const auto& windows = history.windows();
  std::vector<CompactSnapshot> floors;
  std::vector<double> imported(windows.size());
  for (std::size_t at = 0; at < windows.size(); ++at) {
    CompactSnapshot& kept = floors.emplace_back();
    for (const CompactSnapshot::Cell& cell : windows[at].floors.cells) {
      if (!row_builder.is_import(cell.holder)) {
        kept.cells.push_back(cell);
      } else if (cell.holder.kind == RowKind::allocated) {
        imported[at] += cell.requested;
      }
    }
  }
  Floors working;
  double highest = 0;
  for (std::size_t at = 0; at < windows.size(); ++at) {
    highest = std::max(highest, imported[at]);
    if (at + 1 < windows.size() && imported[at + 1] > highest + min_imported_bytes) {
      found.import_seconds += windows[at + 1].work_seconds - windows[at].work_seconds;
      found.seconds_after_imports = history.work_seconds() - windows[at + 1].work_seconds;
      continue;
    }
    floors[at].seconds = windows[at].work_seconds - found.import_seconds;
    working.snapshots.push_back(std::move(floors[at]));
    working.wall_seconds.push_back(windows[at].floors.seconds);
  }
  return working;
}

/// The standard error, capped by the largest fall before the last quarter. Sampled blocks that stay
/// live add the same error to every snapshot, so a line that never falls has no noise. When blocks
/// are replaced one by one, as in a full cache, the error drifts, so a fall may span many windows.
double noise_in(const LineSeries& line) {
  double fall = 0;
  double highest = 0;
  for (const stats::Point& point : std::span(line.bytes).first(3 * line.bytes.size() / 4)) {
    highest = std::max(highest, point.y);
    fall = std::max(fall, highest - point.y);
  }
  return std::min(fall, std::sqrt(*std::ranges::max_element(line.variance)));
}

/// The index of the first point at or after `x`, or else of the last.
std::size_t index_at(const std::vector<stats::Point>& series, double x) {
  return std::ranges::lower_bound(series.begin(), series.end() - 1, x, {}, &stats::Point::x) -
         series.begin();
}

/// How far the series' floor rose between the end of the warm-up and the end of the growth.
double rise_of(const std::vector<stats::Point>& series, double from, double to) {
  const auto last = series.begin() + std::ptrdiff_t(index_at(series, to));
  const auto first = series.begin() + std::ptrdiff_t(index_at(series, std::min(from, to)));
  return last->y - std::ranges::min_element(first, last + 1, {}, &stats::Point::y)->y;
}

/// Whether the other lines fell, all along, by about as much as `line` rose. The program is then
/// replacing one thing with another, or it leaks while it uses up its input.
bool replaces_others(const LineSeries& line, const std::vector<LineSeries>& lines,
                     const stats::Growth& growth) {
  constexpr int stretches = 3;
  for (int stretch = 0; stretch < stretches; ++stretch) {
    const auto change_of = [&](const LineSeries& each) {
      const auto level = [&](double at) {
        const double x = std::lerp(growth.settled_at, growth.ended_at, at / stretches);
        return each.bytes[index_at(each.bytes, x)].y;
      };
      return level(stretch + 1) - level(stretch);
    };
    double others = 0;
    for (const LineSeries& other : lines)
      others += &other != &line && is_leak_kind(other.largest.kind) ? change_of(other) : 0;
    if (others >= -0.75 * std::max(change_of(line), 0.0)) return false;
  }
  return true;
}

class LineJudge {
 public:
  LineJudge(const Floors& floors, const ProcessHistory& history, RowBuilder& row_builder)
      : floors_(floors.snapshots),
        wall_seconds_(floors.wall_seconds),
        row_builder_(row_builder),
        released_bytes_(history.bytes_released_at_end()),
        step_seconds_(std::max(std::min(max_step_seconds, floors_.back().seconds / 4),
                               2 * history.window_seconds())) {}

  std::vector<LineGrowth> judge_all() {
    const std::vector<LineSeries> lines = series_by_line(floors_, row_builder_);
    std::vector<LineGrowth> found;
    std::vector<const LineSeries*> small_lines;
    for (const LineSeries& line : lines) {
      if (!can_grow(line.largest)) continue;
      stats::Growth growth = judge(line, line_resolution_bytes);
      if (growth.is_growing() && is_leak_kind(line.largest.kind) &&
          replaces_others(line, lines, growth))
        growth.doubt_that("other lines fell by as much");
      if (growth.verdict != stats::Growth::Verdict::flat) {
        found.push_back(describe(line, growth));
      } else if (is_leak_kind(line.largest.kind) && line.highest < 4 * line_resolution_bytes) {
        small_lines.push_back(&line);
      }
    }
    if (!small_lines.empty()) judge_together(small_lines, found);
    return found;
  }

 private:
  static bool can_grow(const Holder& holder) {
    return is_leak_kind(holder.kind) || holder.kind == RowKind::copied ||
           holder.kind == RowKind::freed;
  }

  stats::Growth judge(const LineSeries& line, double resolution_bytes) const {
    const stats::Growth growth =
        stats::detect_growth(line.bytes, {resolution_bytes, noise_in(line), step_seconds_});
    // A block that is slowly filled becomes resident without new requests. A pool that fills does
    // the same, but there each new page is a new allocation.
    const bool is_only_filled = rise_of(line.requested, growth.settled_at, growth.ended_at) <= 0 &&
                                !row_builder_.is_pool(line.largest);
    return is_only_filled ? stats::Growth{} : growth;
  }

  /// A leak may be spread over many lines, each of which grows too little to be seen alone.
  void judge_together(const std::vector<const LineSeries*>& lines, std::vector<LineGrowth>& found) {
    LineSeries sum = *lines.front();
    for (const LineSeries* line : std::span(lines).subspan(1)) sum.add(*line);
    const stats::Growth growth = judge(sum, sum_resolution_bytes);
    if (growth.verdict == stats::Growth::Verdict::flat) return;
    const double whole_rise = rise_of(sum.bytes, growth.settled_at, growth.ended_at);
    for (const LineSeries* line : lines) {
      const double share = rise_of(line->bytes, growth.settled_at, growth.ended_at) / whole_rise;
      stats::Growth part = growth;
      part.bytes *= share;
      part.slope *= share;
      if (share > 0) found.push_back(describe(*line, part));
    }
  }

  LineGrowth describe(const LineSeries& line, const stats::Growth& growth) const {
    const std::size_t last = index_at(line.bytes, growth.ended_at);
    Shares rises;
    for (const CompactSnapshot::Cell& cell : floors_[last].cells) {
      if (line.holders.contains(cell.holder)) rises[cell.holder].amount = cell.bytes;
    }
    for (const CompactSnapshot::Cell& cell :
         floors_[index_at(line.bytes, growth.settled_at)].cells) {
      if (const auto rise = rises.find(cell.holder); rise != rises.end())
        rise->second.amount -= cell.bytes;
    }
    std::erase_if(rises, [](const auto& entry) { return entry.second.amount <= 0; });
    if (rises.empty()) rises[line.largest].amount = 1;
    const double scale = growth.bytes / total_of(rises);
    for (auto& [holder, share] : rises) share.amount *= scale;
    std::size_t filled = last;
    while (filled > 0 && line.bytes[filled - 1].y >= line.bytes[last].y - growth.bytes / 10)
      --filled;
    return {growth, line.largest, rises,
            line.bytes.back().y - released_bytes_ > line.bytes[last].y - growth.bytes / 2,
            wall_seconds_[filled]};
  }

  const std::vector<CompactSnapshot>& floors_;
  const std::vector<double>& wall_seconds_;
  RowBuilder& row_builder_;
  double released_bytes_;
  double step_seconds_;
};

}  // namespace

bool is_leak_kind(RowKind kind) {
  return kind == RowKind::allocated || kind == RowKind::shared || kind == RowKind::stacks ||
         kind == RowKind::not_entered || kind == RowKind::unattributed;
}

ProcessGrowth growth_in(const ProcessHistory& history, RowBuilder& row_builder) {
  constexpr std::size_t min_windows = 6;
  ProcessGrowth found;
  const Floors floors = floors_without_imports(history, row_builder, found);
  found.work_seconds = history.work_seconds() - found.import_seconds;
  if (floors.snapshots.size() < min_windows) return found;
  found.lines = LineJudge(floors, history, row_builder).judge_all();
  // A process that did little but idle may have built one object, and then waited.
  if (found.work_seconds < 2 * max_step_seconds &&
      history.life_seconds() > 2 * history.work_seconds()) {
    for (LineGrowth& line : found.lines) line.growth.doubt_that("the program then only idled");
  }
  return found;
}

}  // namespace hiwater

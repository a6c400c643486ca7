#include "trace/host/line_series.hpp"

namespace hiwater {

void LineSeries::add(const LineSeries& other) {
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    highest = std::max(highest, bytes[at].y += other.bytes[at].y);
    requested[at].y += other.requested[at].y;
    variance[at] += other.variance[at];
  }
}

std::vector<LineSeries> series_by_line(const std::vector<CompactSnapshot>& snapshots,
                                       RowBuilder& row_builder) {
  Shares highest;
  std::vector<stats::Point> zeros;
  for (const auto& snapshot : snapshots) {
    zeros.push_back({snapshot.seconds, 0});
    for (const auto& cell : snapshot.cells)
      highest[cell.holder].amount = std::max<double>(highest[cell.holder].amount, cell.bytes);
  }
  std::vector<LineSeries> lines;
  std::map<std::string, std::size_t> by_name;
  std::map<Holder, std::size_t> by_holder;
  const auto index_of = [&](const Holder& holder) {
    const auto [entry, is_new] = by_name.try_emplace(row_builder.line_key_of(holder), lines.size());
    if (is_new) lines.push_back({holder, zeros, zeros, std::vector<double>(snapshots.size())});
    return entry->second;
  };
  for (const auto& [holder, share] : largest_first(highest)) {
    const bool is_symbolized = by_holder.size() < RowBuilder::max_symbolized;
    by_holder[holder] = index_of(is_symbolized ? holder : row_builder.representative_of(holder));
    lines[by_holder[holder]].holders.insert(holder);
  }
  index_of({RowKind::rest});
  for (std::size_t at = 0; at < snapshots.size(); ++at) {
    for (const auto& cell : snapshots[at].cells) {
      LineSeries& line = lines[by_holder.at(cell.holder)];
      line.highest = std::max(line.highest, line.bytes[at].y += cell.bytes);
      line.requested[at].y += cell.requested;
      line.variance[at] += cell.variance;
    }
  }
  std::ranges::stable_sort(lines, std::greater(), &LineSeries::highest);
  return lines;
}

}  // namespace hiwater

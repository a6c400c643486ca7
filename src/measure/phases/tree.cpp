#include "measure/phases/tree.hpp"

#include <fmt/format.h>

#include <cstring>
#include <map>

#include "measure/host/ledger.hpp"
#include "phases/names.hpp"

namespace hiwater {
namespace {

using phases::NodeId;
using phases::PhaseTable;

std::string name_of_phase(const PhaseTable& board, NodeId node) {
  const phases::Name& name = board.nodes.at(node).name;
  std::string text(name.data(), ::strnlen(name.data(), name.size()));
  if (board.names_with_digits > phases::most_names_with_digits)
    text = phases::folded(text, phases::Numbers::all).data();
  // Or else it would have the path of two nested ones.
  constexpr std::string_view mark = "›";
  for (std::size_t at = 0; (at = text.find(mark, at)) != text.npos;)
    text.replace(at, mark.size(), ">");
  return text;
}

/// The nodes of one path, added up.
struct Branch {
  struct Levels {
    Bytes peak = 0;
    Bytes growth = 0;
    Bytes risen_to = 0;
    Bytes ceiling = 0;
  };

  std::string name;
  std::string path;
  std::uint32_t depth = 0;
  std::vector<std::size_t> children;
  std::int64_t count = 0;
  std::int64_t nanoseconds = 0;
  std::int64_t faults = 0;
  std::array<Levels, phases::gauge_count> levels{};
};

struct GaugeMetrics {
  const char* peak;
  const char* growth;
  const char* doubt;
};

constexpr std::array<GaugeMetrics, phases::gauge_count> gauge_metrics{{
    {metric::host_peak, metric::host_growth,
     "in some phases, a spike or the pages that forks copied or mapped could not be counted in "
     "time"},
    {metric::gpu_peak, metric::gpu_growth,
     "in some phases, GPU memory changed between two polls, and they are too short to wait for "
     "one"},
    {metric::allocator_peak, metric::allocator_growth, ""},
    {metric::allocator_peak, metric::allocator_growth, ""},
}};

class PhaseTree {
 public:
  PhaseTree(const PhaseTable& board, const PhaseObservations& seen)
      : live_gauge_(board.live_gauge()), branch_of_(board.node_count()) {
    std::map<std::pair<std::size_t, std::string>, std::size_t> by_name;
    for (NodeId id = 1; id < branch_of_.size(); ++id) {
      const phases::Node& node = board.nodes[id];
      // A parent is made before its children.
      if (node.parent >= id || node.count <= 0) continue;
      const std::size_t parent = branch_of_[node.parent];
      if (branches_[parent].depth == phases::most_levels) continue;
      const std::string name = name_of_phase(board, id);
      const auto [entry, is_new] = by_name.try_emplace({parent, name}, branches_.size());
      if (is_new) {
        branches_[parent].children.push_back(branches_.size());
        branches_.push_back({name,
                             parent == 0 ? name : branches_[parent].path + phase_separator + name,
                             branches_[parent].depth + 1});
      }
      add(branches_[branch_of_[id] = entry->second], node,
          {std::max(seen.host_ceilings.of(id), seen.polled_ceilings.of(id)),
           seen.gpu_ceilings.of(id)});
    }
  }

  /// For a peak that only the kernel saw, as a process ended.
  void raise_host_peak(const phases::Span& span, Bytes peak) {
    Branch::Levels& levels = branches_[branch_at(span.node)].levels[phases::host];
    levels = {peak, std::max(levels.growth, peak - span.host_at_start), peak, peak};
  }

  Bytes highest(phases::Gauge gauge) const {
    Bytes bytes = 0;
    for (const Branch& branch : branches_) bytes = std::max(bytes, branch.levels[gauge].peak);
    return bytes;
  }

  /// The innermost in which the level rose to within `slack` of the run's peak.
  std::string path_of_the_peak(phases::Gauge gauge, Bytes peak, Bytes slack) const {
    const Branch* found = branches_.data();
    while (const Branch* inner = riser_in(*found, gauge, std::max<Bytes>(peak - slack, 1)))
      found = inner;
    return found->path;
  }

  std::vector<Result> results_within(const Result& whole, std::size_t parent = 0) const {
    std::vector<Result> all;
    for (const std::size_t child : branches_[parent].children) {
      const Branch& branch = branches_[child];
      all.push_back({.name = branch.name,
                     .metrics = metrics_of(branch, whole),
                     .phases = results_within(whole, child),
                     .count = branch.count});
    }
    return all;
  }

  /// 0, the root, for a node that makes no sense.
  std::size_t branch_at(NodeId node) const {
    return node < branch_of_.size() ? branch_of_[node] : 0;
  }

  const std::string& path_at(NodeId node) const { return branches_[branch_at(node)].path; }

  /// That of branch n is at n - 1.
  std::vector<std::string> paths() const {
    std::vector<std::string> all;
    for (std::size_t at = 1; at < branches_.size(); ++at) all.push_back(branches_[at].path);
    return all;
  }

 private:
  /// The child that rose highest, if to `least`. Phases that were open at once rose alike, and of
  /// those it is the one whose threads touched most memory, or else the briefest.
  const Branch* riser_in(const Branch& outer, phases::Gauge gauge, Bytes least) const {
    const Bytes noise = gauge == phases::host ? mib / 4 : 0;
    for (const std::size_t child : outer.children)
      least = std::max(least, branches_[child].levels[gauge].risen_to - noise);
    const auto claim_of = [&](const Branch& branch) {
      constexpr std::int64_t idle_faults = 32;
      return std::pair(gauge == phases::host ? branch.faults / idle_faults : 0,
                       -branch.nanoseconds / branch.count);
    };
    const Branch* best = nullptr;
    for (const std::size_t child : outer.children) {
      const Branch& branch = branches_[child];
      if (branch.levels[gauge].risen_to >= least && (!best || claim_of(branch) > claim_of(*best)))
        best = &branch;
    }
    return best;
  }

  static void add(Branch& branch, const phases::Node& node,
                  const std::array<Bytes, phases::gauge_count>& ceilings) {
    branch.faults += node.faults;
    branch.count += node.count;
    branch.nanoseconds += node.nanoseconds;
    for (std::size_t gauge = 0; gauge < phases::gauge_count; ++gauge) {
      Branch::Levels& sum = branch.levels[gauge];
      const phases::Node::Levels& own = node.levels[gauge];
      sum = {std::max<Bytes>(sum.peak, own.peak), std::max<Bytes>(sum.growth, own.growth),
             std::max<Bytes>(sum.risen_to, own.risen_to), std::max(sum.ceiling, ceilings[gauge])};
    }
  }

  /// A part is no higher than the whole, and no surer where it is as high.
  std::vector<Metric> metrics_of(const Branch& branch, const Result& whole) const {
    std::vector<Metric> metrics{
        new_metric(metric::time, in_seconds(std::max<std::int64_t>(branch.nanoseconds, 0)))};
    for (const phases::Gauge gauge : {phases::host, phases::gpu, live_gauge_}) {
      const Figure& overall = whole.figure(gauge_metrics[gauge].peak);
      if (!overall.is_known()) continue;
      const Branch::Levels& levels = branch.levels[gauge];
      const auto top = static_cast<Bytes>(overall.face_value());
      const Bytes peak = std::min(levels.peak, top);
      const bool is_doubtful = gauge != phases::host || peak + peak_tolerance(top) >= top;
      Figure figure = is_doubtful ? overall.with_value(double(peak)) : Figure(double(peak));
      if (std::min(levels.ceiling, top) > peak + peak_tolerance(peak))
        figure.mark_lower_bound(gauge_metrics[gauge].doubt);
      metrics.push_back(new_metric(gauge_metrics[gauge].peak, figure));
      metrics.push_back(new_metric(
          gauge_metrics[gauge].growth,
          figure.with_value(double(std::max<Bytes>(levels.growth - (levels.peak - peak), 0)))));
    }
    return metrics;
  }

  phases::Gauge live_gauge_;
  std::vector<Branch> branches_ = std::vector<Branch>(1);
  std::vector<std::size_t> branch_of_;
};

Bytes bytes_in(const Result& result, const char* name) {
  const Figure& figure = result.figure(name);
  return figure.is_known() ? static_cast<Bytes>(figure.face_value()) : 0;
}

/// A process reads its own level as it leaves a phase. One that is killed does not, nor does a
/// child, and then the kernel's figure for its last moments is in the run's peak alone.
void share_out_the_last_growth(PhaseTree& tree, const Result& result,
                               const PhaseObservations& seen) {
  const Bytes peak = bytes_in(result, metric::host_peak);
  const NamedTimeline& host = result.timeline(timeline::host);
  const auto highest = std::ranges::max_element(host.points, {}, &TimelinePoint::bytes);
  if (tree.highest(phases::host) >= peak || highest == host.points.end()) return;
  const std::int64_t moment = seen.start_nanoseconds + std::int64_t(highest->seconds * 1e9);
  for (const phases::Span& span : seen.unfinished) {
    if (span.start <= moment + 100 * millisecond && moment <= span.end + millisecond)
      tree.raise_host_peak(span, peak);
  }
  if (host.at_peak.size() < 2) return;
  for (const phases::Span& span : seen.spans) {
    if (span.start <= moment && moment <= span.end) tree.raise_host_peak(span, peak);
  }
}

/// The one that its process had entered last.
std::string phase_of(const OutOfMemory& failure, const PhaseTimeline& timeline) {
  if (!failure.seconds) return timeline.died;
  const auto rank_of = [&](const PhaseSpan& span) {
    const bool was_open =
        span.start_seconds <= *failure.seconds && *failure.seconds <= span.end_seconds;
    return std::tuple(was_open, span.pid == failure.pid, span.start_seconds);
  };
  const auto best = std::ranges::max_element(timeline.spans, {}, rank_of);
  return best != timeline.spans.end() && std::get<0>(rank_of(*best)) ? timeline.paths[best->path]
                                                                     : "";
}

}  // namespace

void add_phases(Result& result, PhaseTable& board, PhaseObservations seen,
                std::int64_t end_nanoseconds) {
  PhaseTree tree(board, seen);
  share_out_the_last_growth(tree, result, seen);
  result.phases = tree.results_within(result);
  if (board.has_dropped) {
    result.warnings.emplace_back(fmt::format(
        "some phases were left out: there is room for {} names, {} entries at once, and {} levels",
        board.nodes.size() - 1, board.entries.size(), phases::most_levels));
  }

  PhaseTimeline& timeline = result.phase_timeline.emplace(PhaseTimeline{.paths = tree.paths()});
  const Bytes host = bytes_in(result, metric::host_peak);
  const Bytes live = bytes_in(result, metric::allocator_peak);
  timeline.host_peak = tree.path_of_the_peak(phases::host, host, host / 100 + mib);
  timeline.gpu_peak =
      live > 0 ? tree.path_of_the_peak(board.live_gauge(), live, 0)
               : tree.path_of_the_peak(phases::gpu, bytes_in(result, metric::gpu_peak), 0);
  const auto last = std::ranges::max_element(seen.unfinished, {}, [&](const phases::Span& span) {
    return std::pair(std::min(span.end, end_nanoseconds), span.start);
  });
  if (result.status == Status::failed && last != seen.unfinished.end())
    timeline.died = tree.path_at(last->node);

  std::ranges::sort(seen.spans, {}, [](auto& span) { return std::pair(span.start, -span.end); });
  for (const phases::Span& span : seen.spans) {
    if (tree.branch_at(span.node) == 0) continue;
    timeline.spans.push_back(
        {tree.branch_at(span.node) - 1, in_seconds(span.start - seen.start_nanoseconds),
         in_seconds(std::min(span.end, end_nanoseconds) - seen.start_nanoseconds), span.pid,
         span.thread});
  }
  if (auto& failure = result.why.out_of_memory) failure->phase = phase_of(*failure, timeline);
}

}  // namespace hiwater

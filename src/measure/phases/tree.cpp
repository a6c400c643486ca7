#include "measure/phases/tree.hpp"

#include <fmt/format.h>

#include <map>

#include "measure/host/ledger.hpp"
#include "measure/phases/display_names.hpp"
#include "measure/phases/phase_lines.hpp"

namespace hiwater {
namespace {

using phases::NodeId;
using phases::PhaseTable;

/// One phase of the report: the sum of the table's nodes that have the same path.
struct Branch {
  struct Levels {
    Bytes peak = 0;
    Bytes growth = 0;
    Bytes risen_to = 0;
    Bytes upper_bound = 0;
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
  const char* lower_bound_reason;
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
  PhaseTree(const PhaseTable& table, const PhaseObservations& observed)
      : live_gauge_(table.live_gauge()), branch_of_(table.node_count()) {
    std::vector<std::vector<NodeId>> children(branch_of_.size());
    for (NodeId id = 1; id < branch_of_.size(); ++id) {
      // A parent is created before its children, so any other order is corrupt.
      if (const phases::Node& node = table.nodes[id]; node.parent < id && node.count > 0)
        children[node.parent].push_back(id);
    }
    // Breadth first, since how a phase's children are named depends on all the nodes that it
    // merges.
    std::vector<std::vector<NodeId>> nodes_by_branch{{phases::no_node}};
    for (std::size_t parent = 0; parent < branches_.size(); ++parent) {
      if (branches_[parent].depth == phases::max_depth) continue;
      std::vector<NodeId> siblings;
      for (const NodeId id : nodes_by_branch[parent])
        siblings.insert(siblings.end(), children[id].begin(), children[id].end());
      std::ranges::sort(siblings);
      const std::vector<std::string> names = display_names_of(table, siblings);
      std::map<std::string, std::size_t> by_name;
      for (std::size_t at = 0; at < siblings.size(); ++at) {
        const NodeId id = siblings[at];
        const auto [entry, is_new] = by_name.try_emplace(names[at], branches_.size());
        if (is_new) add_branch(parent, names[at]);
        nodes_by_branch.resize(branches_.size());
        nodes_by_branch[branch_of_[id] = entry->second].push_back(id);
        add(branches_[entry->second], table.nodes[id],
            {std::max(observed.host_bounds.of(id), observed.polled_bounds.of(id)),
             observed.gpu_bounds.of(id)});
      }
    }
  }

  /// Gives a phase a peak that only the kernel recorded (ru_maxrss), as a process exited.
  void raise_host_peak(const phases::Span& span, Bytes peak) {
    Branch::Levels& levels = branches_[branch_at(span.node)].levels[phases::host];
    levels = {peak, std::max(levels.growth, peak - span.host_at_start), peak, peak};
  }

  Bytes highest(phases::Gauge gauge) const {
    Bytes bytes = 0;
    for (const Branch& branch : branches_) bytes = std::max(bytes, branch.levels[gauge].peak);
    return bytes;
  }

  /// The path of the innermost phase in which the level rose to within `slack` of the run's peak.
  std::string path_of_the_peak(phases::Gauge gauge, Bytes peak, Bytes slack) const {
    const Branch* found = branches_.data();
    while (const Branch* inner = highest_child(*found, gauge, std::max<Bytes>(peak - slack, 1)))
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

  /// Returns 0, the root, for an invalid node.
  std::size_t branch_at(NodeId node) const {
    return node < branch_of_.size() ? branch_of_[node] : 0;
  }

  const std::string& path_at(NodeId node) const { return branches_[branch_at(node)].path; }

  /// The path of branch n is at index n - 1.
  std::vector<std::string> paths() const {
    std::vector<std::string> all;
    for (std::size_t at = 1; at < branches_.size(); ++at) all.push_back(branches_[at].path);
    return all;
  }

 private:
  void add_branch(std::size_t parent, const std::string& name) {
    branches_[parent].children.push_back(branches_.size());
    branches_.push_back({name, parent == 0 ? name : branches_[parent].path + phase_separator + name,
                         branches_[parent].depth + 1});
  }

  /// The child that rose highest, if it reached `min_bytes`. Concurrent phases rise alike, so a tie
  /// goes to the phase with the most page faults, and then to the briefest.
  const Branch* highest_child(const Branch& outer, phases::Gauge gauge, Bytes min_bytes) const {
    const Bytes noise = gauge == phases::host ? mib / 4 : 0;
    for (const std::size_t child : outer.children)
      min_bytes = std::max(min_bytes, branches_[child].levels[gauge].risen_to - noise);
    const auto tie_breaker = [&](const Branch& branch) {
      constexpr std::int64_t idle_faults = 32;
      return std::pair(gauge == phases::host ? branch.faults / idle_faults : 0,
                       -branch.nanoseconds / branch.count);
    };
    const Branch* best = nullptr;
    for (const std::size_t child : outer.children) {
      const Branch& branch = branches_[child];
      if (branch.levels[gauge].risen_to >= min_bytes &&
          (!best || tie_breaker(branch) > tie_breaker(*best)))
        best = &branch;
    }
    return best;
  }

  static void add(Branch& branch, const phases::Node& node,
                  const std::array<Bytes, phases::gauge_count>& upper_bounds) {
    branch.faults += node.faults;
    branch.count += node.count;
    branch.nanoseconds += node.nanoseconds;
    for (std::size_t gauge = 0; gauge < phases::gauge_count; ++gauge) {
      Branch::Levels& sum = branch.levels[gauge];
      const phases::Node::Levels& own = node.levels[gauge];
      sum = {std::max<Bytes>(sum.peak, own.peak), std::max<Bytes>(sum.growth, own.growth),
             std::max<Bytes>(sum.risen_to, own.risen_to),
             std::max(sum.upper_bound, upper_bounds[gauge])};
    }
  }

  /// A phase's peak is capped at the run's, and inherits the run's marks. A host peak inherits them
  /// only if it is about as high as the run's.
  std::vector<Metric> metrics_of(const Branch& branch, const Result& whole) const {
    std::vector<Metric> metrics{
        new_metric(metric::time, in_seconds(std::max<std::int64_t>(branch.nanoseconds, 0)))};
    for (const phases::Gauge gauge : {phases::host, phases::gpu, live_gauge_}) {
      const Figure& overall = whole.figure(gauge_metrics[gauge].peak);
      if (!overall.is_known()) continue;
      const Branch::Levels& levels = branch.levels[gauge];
      const auto run_peak = static_cast<Bytes>(overall.face_value());
      const Bytes peak = std::min(levels.peak, run_peak);
      const bool inherits_marks =
          gauge != phases::host || peak + peak_tolerance(run_peak) >= run_peak;
      Figure figure = inherits_marks ? overall.with_value(double(peak)) : Figure(double(peak));
      if (std::min(levels.upper_bound, run_peak) > peak + peak_tolerance(peak))
        figure.mark_lower_bound(gauge_metrics[gauge].lower_bound_reason);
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

/// A process reads its own memory as it leaves a phase. A killed process does not, nor does a child
/// without phases, so their last growth is only in the run's peak. This attributes that peak to the
/// phases that were open at the time.
void attribute_final_growth(PhaseTree& tree, const Result& result,
                            const PhaseObservations& observed) {
  const Bytes peak = bytes_in(result, metric::host_peak);
  const NamedTimeline& host = result.timeline(timeline::host);
  const auto highest = std::ranges::max_element(host.points, {}, &TimelinePoint::bytes);
  if (tree.highest(phases::host) >= peak || highest == host.points.end()) return;
  const std::int64_t peak_ns = observed.start_nanoseconds + std::int64_t(highest->seconds * 1e9);
  for (const phases::Span& span : observed.unfinished) {
    if (span.start <= peak_ns + 100 * millisecond && peak_ns <= span.end + millisecond)
      tree.raise_host_peak(span, peak);
  }
  if (host.at_peak.size() < 2) return;
  for (const phases::Span& span : observed.spans) {
    if (span.start <= peak_ns && peak_ns <= span.end) tree.raise_host_peak(span, peak);
  }
}

/// The phase in which an allocation failed: the open one that the process entered last.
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

void add_phases(Result& result, PhaseTable& table, PhaseObservations observed,
                std::int64_t end_nanoseconds) {
  PhaseTree tree(table, observed);
  attribute_final_growth(tree, result, observed);
  result.phases = tree.results_within(result);
  label_lines_by_path(result.why, [&](NodeId node) { return tree.path_at(node); });
  if (table.has_dropped) {
    result.warnings.emplace_back(fmt::format(
        "some phases were left out: there is room for {} names, {} entries at once, and {} levels",
        table.nodes.size() - 1, table.entries.size(), phases::max_depth));
  }

  PhaseTimeline& timeline = result.phase_timeline.emplace(PhaseTimeline{.paths = tree.paths()});
  const Bytes host = bytes_in(result, metric::host_peak);
  const Bytes live = bytes_in(result, metric::allocator_peak);
  timeline.host_peak = tree.path_of_the_peak(phases::host, host, host / 100 + mib);
  timeline.gpu_peak =
      live > 0 ? tree.path_of_the_peak(table.live_gauge(), live, 0)
               : tree.path_of_the_peak(phases::gpu, bytes_in(result, metric::gpu_peak), 0);
  const auto last =
      std::ranges::max_element(observed.unfinished, {}, [&](const phases::Span& span) {
        return std::pair(std::min(span.end, end_nanoseconds), span.start);
      });
  if (result.status == Status::failed && last != observed.unfinished.end())
    timeline.died = tree.path_at(last->node);

  std::ranges::sort(observed.spans, {},
                    [](auto& span) { return std::pair(span.start, -span.end); });
  for (const phases::Span& span : observed.spans) {
    if (tree.branch_at(span.node) == 0) continue;
    timeline.spans.push_back(
        {tree.branch_at(span.node) - 1, in_seconds(span.start - observed.start_nanoseconds),
         in_seconds(std::min(span.end, end_nanoseconds) - observed.start_nanoseconds), span.pid,
         span.thread});
  }
  if (auto& failure = result.why.out_of_memory) failure->phase = phase_of(*failure, timeline);
}

}  // namespace hiwater

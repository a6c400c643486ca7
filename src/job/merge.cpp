// Merges the records of a job's ranks into one record (`merge_ranks` in folder.hpp).

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "base/text/text.hpp"
#include "job/folder.hpp"
#include "job/memory.hpp"
#include "job/rank_profiles.hpp"
#include "stats/summary.hpp"

namespace hiwater {
namespace {

constexpr std::size_t max_named_ranges = 8;

std::optional<double> number_in(const Result& result, const char* name) {
  const Figure& figure = result.figure(name);
  return figure.is_known() ? std::optional(figure.face_value()) : std::nullopt;
}

RankSummary summary_of_rank(const Record& record) {
  const Rank& rank = *record.rank;
  if (record.results.empty() || !record.results.front().command) {
    const Result so_far = record.results.empty() ? Result() : record.results.front();
    return {rank.number,
            rank.node,
            RankStatus::died,
            "it started, and was killed or is still running",
            {},
            number_in(so_far, metric::host_peak),
            number_in(so_far, metric::gpu_peak)};
  }
  const Result& result = record.results.front();
  return {rank.number,
          rank.node,
          result.status == Status::ok ? RankStatus::ok : RankStatus::failed,
          result.message,
          number_in(result, metric::time),
          number_in(result, metric::host_peak),
          number_in(result, metric::gpu_peak)};
}

/// "rank 3", "ranks 0-2, 7", or nothing.
std::string format_ranks_with(const std::vector<RankSummary>& ranks, RankStatus status) {
  std::vector<std::string> ranges;
  std::size_t count = 0;
  for (std::size_t first = 0, end = 0; first < ranks.size(); first = end + 1) {
    for (end = first; end < ranks.size() && ranks[end].status == status;) ++end;
    count += end - first;
    if (end == first || ranges.size() > max_named_ranges) continue;
    ranges.push_back(ranges.size() == max_named_ranges ? "…"
                     : end - first > 1                 ? fmt::format("{}-{}", first, end - 1)
                                                       : std::to_string(first));
  }
  return count == 0 ? "" : (count == 1 ? "rank " : "ranks ") + join(ranges, ", ");
}

std::string describe_failures(const std::vector<RankSummary>& ranks,
                              std::initializer_list<RankStatus> statuses) {
  std::vector<std::string> parts;
  for (const RankStatus status : statuses) {
    const std::string named = format_ranks_with(ranks, status);
    if (!named.empty()) parts.push_back(named + " " + name_of(status));
  }
  return join(parts, "; ");
}

template <class Summary>
std::vector<double> known_values(const std::vector<Summary>& all,
                                 std::optional<double> Summary::*figure) {
  std::vector<double> figures;
  for (const Summary& one : all) {
    if (one.*figure) figures.push_back(*(one.*figure));
  }
  return figures;
}

Figure largest_of(const std::vector<Figure>& figures) {
  std::optional<double> largest;
  std::string caveat;
  for (const Figure& figure : figures) {
    if (figure.is_known()) largest = std::max(largest.value_or(0), figure.face_value());
    if (!figure.exact()) caveat = figure.exact().why().detail;
  }
  if (!largest) return figures.front();
  return Figure(*largest).mark_lower_bound(caveat);
}

/// A sort key: the highest rank is the one whose timeline and phases are shown. One failure brings
/// down the other ranks, so the first to fail is preferred, unless another ran out of memory and
/// was slow to exit.
auto explanation_priority(const Result& result, double end_unix_time) {
  const bool has_failed = result.status == Status::failed;
  const auto& out_of_memory = result.why.out_of_memory;
  const bool ran_out = has_failed && out_of_memory && out_of_memory->outcome != "survived";
  return std::tuple(has_failed, ran_out, has_failed ? -end_unix_time : 0,
                    number_in(result, metric::allocator_peak), number_in(result, metric::gpu_peak),
                    number_in(result, metric::host_peak));
}

class JobMerger {
 public:
  explicit JobMerger(const std::vector<RankFile>& files)
      : start_(files.front().rank.start_unix_time), profiles_(files.front().rank.count) {
    double end = start_;
    for (const RankFile& file : files) {
      start_ = std::min(start_, file.rank.start_unix_time);
      end = std::max(end, file.end_unix_time);
    }
    seconds_ = end - start_;
    host_ = gpu_ = JobCurve(seconds_);
    for (int number = 0; number < files.front().rank.count; ++number)
      job_.ranks.push_back({number, "", RankStatus::missing, "it left no file"});
    for (auto file = files.begin(); file != files.end();) {
      NodeMemory node(file->rank.node, seconds_);
      for (const std::string& name = file->rank.node;
           file != files.end() && file->rank.node == name; ++file)
        add_rank(node, *file);
      add_node(node);
    }
  }

  Record record() && {
    Result& result = first_.results.emplace_back(std::move(prototype_));
    if (result.name.empty()) result.name = "job";
    result.params["ranks"] = std::to_string(job_.ranks.size());
    result.message =
        describe_failures(job_.ranks, {RankStatus::failed, RankStatus::died, RankStatus::missing});
    result.status = result.message.empty() ? Status::ok : Status::failed;
    result.metrics = metrics();
    if (result.command) {
      const int failed = result.message.empty() ? 0 : 1;
      result.command = {.arguments = result.command->arguments,
                        .exit_status = exit_status_,
                        .runs = {1 - failed, failed}};
      result.timelines = {{timeline::host, host_.timeline()}, {timeline::gpu, gpu_.timeline()}};
    }
    result.why = std::move(explained_.why);
    std::move(profiles_).replace_profiles_in(result.why);
    result.phases = std::move(explained_.phases);
    result.phase_timeline = std::move(explained_.phase_timeline);
    result.job = std::move(job_);
    first_.started_unix_time = start_;
    first_.rank.reset();
    return std::move(first_);
  }

 private:
  void add_rank(NodeMemory& node, const RankFile& file) {
    Record record = read_rank_file(file.path);
    const Rank& rank = *record.rank;
    if (rank.count != file.rank.count || rank.attempt != file.rank.attempt)
      throw Error(fmt::format("{}: another job has begun to use the folder", file.path),
                  "try again when it has ended");
    job_.ranks.at(rank.number) = summary_of_rank(record);
    node.add(record, rank.start_unix_time - start_, file.end_unix_time - start_);
    for (const Result& result : std::exchange(record.results, {})) {
      if (!result.command) continue;
      note_figures(result);
      profiles_.add(rank.number, result.why);
      if (rank.number < prototype_rank_)
        prototype_ = {.name = result.name, .params = result.params, .command = result.command};
      prototype_rank_ = std::min(prototype_rank_, rank.number);
      offer_explanation(result, rank.number, file.end_unix_time);
    }
    if (!first_.rank || rank.number < first_.rank->number) first_ = std::move(record);
  }

  void offer_explanation(const Result& result, int rank, double end_unix_time) {
    if (result.why.profiles.empty() && result.phases.empty()) return;
    if (job_.explained_rank && explanation_priority(result, end_unix_time) <=
                                   explanation_priority(explained_, explained_end_))
      return;
    job_.explained_rank = rank;
    explained_ = result;
    explained_end_ = end_unix_time;
  }

  void note_figures(const Result& result) {
    if (const auto seconds = number_in(result, metric::cpu_time))
      cpu_seconds_ = cpu_seconds_.value_or(0) + *seconds;
    if (exit_status_ == 0) exit_status_ = result.command->exit_status;
    if (host_caveat_.empty()) host_caveat_ = result.figure(metric::host_peak).why_lower_bound();
    if (const Metric* live = find_metric(result.metrics, metric::allocator_peak))
      allocator_peaks_.push_back(live->figure);
    const Metric* gpu = find_metric(result.metrics, metric::gpu_peak);
    if (!gpu) return;
    const Figure& peak = gpu->figure;
    if (!peak.is_known()) why_no_gpu_ = peak.why_unknown();
    if (!peak.why_lower_bound().empty()) gpu_caveat_ = peak.why_lower_bound();
    has_device_scope_ = has_device_scope_ || (peak.is_known() && gpu->scope == scope::device);
  }

  void add_node(const NodeMemory& node) {
    host_.add(node.host());
    gpu_.add(node.gpu());
    job_.nodes.push_back(node.summary());
    const auto tightest = node.tightest();
    if (tightest && (!job_.first_to_run_out || tightest->share() > job_.first_to_run_out->share()))
      job_.first_to_run_out = tightest;
  }

  /// Adds the job's peak, the largest node's and rank's, and that rank's ratio to the mean.
  static void add_memory(std::vector<Metric>& metrics, const std::string& kind, const Metric& peak,
                         const std::vector<double>& nodes, const std::vector<double>& ranks) {
    metrics.push_back(peak);
    if (nodes.empty() || ranks.empty()) return;
    const double largest_rank = *std::max_element(ranks.begin(), ranks.end());
    Metric& of_node = metrics.emplace_back(peak);
    of_node.name = "node_" + peak.name;
    of_node.figure = peak.figure.with_value(*std::max_element(nodes.begin(), nodes.end()));
    metrics.push_back({"rank_" + peak.name, unit::bytes,
                       Figure(largest_rank).mark_lower_bound(peak.figure.why_lower_bound()),
                       peak.scope, "the largest rank's"});
    if (largest_rank > 0)
      metrics.push_back({kind + "_imbalance", "", largest_rank / stats::mean(ranks), peak.scope,
                         "the largest rank's peak over the mean"});
  }

  /// A rank that died left its peak but no timeline to sum, so the job's peak is at least that.
  std::optional<double> with_dead_ranks(std::optional<double> peak,
                                        std::optional<double> RankSummary::*own) const {
    for (const RankSummary& rank : job_.ranks) {
      if (rank.status == RankStatus::died) peak = std::max(peak, rank.*own);
    }
    return peak;
  }

  std::vector<Metric> metrics() const {
    const std::string lost = describe_failures(job_.ranks, {RankStatus::died, RankStatus::missing});
    const auto figure = [&](std::optional<double> number,
                            const Unavailable& why = {.detail = "no rank has a figure"}) {
      Figure marked = number ? Figure(*number) : why;
      marked.mark_lower_bound(lost);
      return marked;
    };
    std::vector<Metric> all{
        new_metric(metric::time, figure(cpu_seconds_ ? std::optional(seconds_) : std::nullopt),
                   scope::process, "from the first rank's start to the last one's end"),
        new_metric(metric::cpu_time, figure(cpu_seconds_), scope::process,
                   "user plus system, of all ranks")};

    Metric host = new_metric(metric::host_peak,
                             figure(with_dead_ranks(host_.peak(), &RankSummary::host_peak)),
                             scope::process, "the peak of the sum over ranks");
    host.figure.mark_lower_bound(host_caveat_);
    if (std::any_of(job_.nodes.begin(), job_.nodes.end(),
                    [](const NodeSummary& node) { return node.ranks > 1; }))
      host.figure.mark_upper_bound(
          "host memory is an upper bound, as pages that ranks share count once for each");
    add_memory(all, "host", host, known_values(job_.nodes, &NodeSummary::host_peak),
               known_values(job_.ranks, &RankSummary::host_peak));

    Metric gpu = new_metric(
        metric::gpu_peak,
        why_no_gpu_ ? figure(with_dead_ranks(gpu_.peak(), &RankSummary::gpu_peak), *why_no_gpu_)
                    : figure(with_dead_ranks(gpu_.peak(), &RankSummary::gpu_peak)),
        has_device_scope_ ? scope::device : scope::process,
        "the peak of the sum over devices, each counted once");
    gpu.figure.mark_lower_bound(gpu_caveat_);
    if (why_no_gpu_)
      gpu.figure.mark_lower_bound("some ranks have no GPU figure: " + why_no_gpu_->detail);
    if (!gpu.figure.is_known()) gpu = new_metric(metric::gpu_peak, gpu.figure.why_unknown());
    add_memory(all, "gpu", gpu, known_values(job_.nodes, &NodeSummary::gpu_peak),
               known_values(job_.ranks, &RankSummary::gpu_peak));
    if (!allocator_peaks_.empty()) {
      all.push_back({"rank_allocator_peak", unit::bytes,
                     largest_of(allocator_peaks_).mark_lower_bound(lost), scope::process,
                     "the largest rank's"});
    }
    return all;
  }

  double start_;
  RankProfiles profiles_;
  double seconds_ = 0;
  JobCurve host_{0};
  JobCurve gpu_{0};
  JobDetails job_;
  Record first_;      // The lowest rank's record, without its result.
  Result prototype_;  // The name, parameters and command of the lowest finished rank.
  int prototype_rank_ = std::numeric_limits<int>::max();
  Result explained_;
  double explained_end_ = 0;
  int exit_status_ = 0;
  std::string host_caveat_;
  std::optional<double> cpu_seconds_;
  std::optional<Unavailable> why_no_gpu_;
  std::string gpu_caveat_;
  std::vector<Figure> allocator_peaks_;
  bool has_device_scope_ = false;
};

}  // namespace

Record merge_ranks(const LatestJob& job) { return JobMerger(job.files).record(); }

}  // namespace hiwater

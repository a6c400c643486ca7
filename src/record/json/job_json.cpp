#include "record/json/job_json.hpp"

#include "base/text/dates.hpp"

namespace hiwater {
namespace {

constexpr int max_ranks = 10'000'000;

int count_at(const json::Node& node, std::string_view key, int min_count = 0) {
  const std::int64_t count = node.at(key).integer();
  if (count < min_count || count > max_ranks)
    node.at(key).reject("expected a count of up to 10 million");
  return static_cast<int>(count);
}

/// An unknown status counts as a failure.
RankStatus status_of(const json::Node& rank) {
  for (std::size_t index = 0; index < rank_status_names.size(); ++index) {
    if (rank.label_at("status") == rank_status_names[index]) return static_cast<RankStatus>(index);
  }
  return RankStatus::failed;
}

}  // namespace

void write_rank(json::Writer& out, const Rank& rank) {
  out.object([&] {
    out.field("job", rank.job);
    out.field("attempt", rank.attempt);
    out.field("number", rank.number);
    out.field("count", rank.count);
    out.field("node", rank.node);
    out.field("start", rank.start_unix_time);
    if (rank.memory_limit) out.field("memory_limit", *rank.memory_limit);
    out.field_unless_empty("limited_cgroup", rank.limited_cgroup);
    out.key("gpu_memory").object([&] {
      for (const auto& [uuid, bytes] : rank.gpu_memory) out.field(uuid, bytes);
    });
  });
}

Rank read_rank(const json::Node& node) {
  Rank rank{node.label_at("job"), count_at(node, "attempt"), count_at(node, "number")};
  rank.count = count_at(node, "count", rank.number + 1);
  rank.node = node.label_at("node");
  rank.start_unix_time = node.at("start").number();
  if (!is_possible_date(rank.start_unix_time))
    node.at("start").reject("expected seconds since 1970");
  if (const auto limit = node.find("memory_limit")) rank.memory_limit = limit->integer();
  rank.limited_cgroup = node.label_at("limited_cgroup");
  if (const auto sizes = node.find("gpu_memory")) {
    for (const auto& [uuid, bytes] : sizes->members())
      rank.gpu_memory[std::string(uuid)] = bytes.integer();
  }
  return rank;
}

void write_job(json::Writer& out, const JobDetails& job) {
  out.key("ranks").objects(job.ranks, [&](const RankSummary& rank) {
    out.field("rank", rank.number);
    out.field_or_null("node", rank.node);
    out.field("status", name_of(rank.status));
    out.field_unless_empty("message", rank.message);
    out.field("time", rank.seconds);
    out.field("host_peak", rank.host_peak);
    out.field("gpu_peak", rank.gpu_peak);
  });
  out.key("nodes").objects(job.nodes, [&](const NodeSummary& node) {
    out.field("name", node.name);
    out.field("ranks", node.ranks);
    out.field("host_peak", node.host_peak);
    out.field("gpu_peak", node.gpu_peak);
  });
  if (job.explained_rank) out.field("explained_rank", *job.explained_rank);
  const auto& first = job.first_to_run_out;
  if (!first) return;
  out.key("first_to_run_out").object([&] {
    out.field("rank", first->rank);
    out.field("node", first->node);
    out.field("memory", first->memory);
    out.field("peak", first->peak);
    out.field("size", first->size);
  });
}

JobDetails read_job(const json::Node& result) {
  JobDetails job;
  for (const json::Node& rank : result.at("ranks").items()) {
    job.ranks.push_back({count_at(rank, "rank"), rank.label_at("node"), status_of(rank),
                         rank.label_at("message"), rank.number_at("time"),
                         rank.number_at("host_peak"), rank.number_at("gpu_peak")});
  }
  for (const json::Node& node : result.at("nodes").items())
    job.nodes.push_back({node.label_at("name"), count_at(node, "ranks"),
                         node.number_at("host_peak"), node.number_at("gpu_peak")});
  if (result.find("explained_rank")) job.explained_rank = count_at(result, "explained_rank");
  if (const auto first = result.find("first_to_run_out")) {
    job.first_to_run_out = {count_at(*first, "rank"), first->label_at("node"),
                            first->label_at("memory"), first->at("peak").number(),
                            first->at("size").number()};
  }
  return job;
}

}  // namespace hiwater

#include "report/text/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text/vocabulary.hpp"
#include "report/cells.hpp"
#include "term/table.hpp"

namespace hiwater {
namespace {

constexpr std::size_t max_job_rows = 12;

/// Adds a row for each item. If there are too many, keeps those with the highest `priority_of`.
template <class Item, class Priority, class Row>
void add_top_rows(Table& table, std::vector<Item> items, Priority priority_of, Row row_of) {
  const std::size_t count = items.size();
  if (count > max_job_rows) {
    std::stable_sort(items.begin(), items.end(),
                     [&](auto& a, auto& b) { return priority_of(a) > priority_of(b); });
    items.resize(max_job_rows);
  }
  for (const Item& item : items) table.add(row_of(item));
  if (count > items.size())
    table.add_spanning(
        {{fmt::format("and {} more, which {} has", count - items.size(), vocabulary().whole_record),
          Ink::faint}});
}

}  // namespace

std::string summary_of(const JobDetails& job, bool adds_up_ranks, const Terminal& terminal) {
  Table nodes("lrrr", 2);
  nodes.add_heading({"node", "ranks", "host peak", "gpu peak"});
  add_top_rows(
      nodes, job.nodes,
      [](const NodeSummary& node) { return std::pair(node.gpu_peak, node.host_peak); },
      [](const NodeSummary& node) {
        return std::vector<Cell>{{node.name},
                                 {std::to_string(node.ranks)},
                                 {figure_or_dash(node.host_peak, unit::bytes)},
                                 {figure_or_dash(node.gpu_peak, unit::bytes)}};
      });
  Table ranks("rlrrrl", 2);
  ranks.add_heading({"rank", "node", "time", "host peak", "gpu peak"});
  add_top_rows(
      ranks, job.ranks,
      [](const RankSummary& rank) {
        return std::tuple(rank.status != RankStatus::ok, rank.gpu_peak, rank.host_peak);
      },
      [](const RankSummary& rank) {
        return std::vector<Cell>{{std::to_string(rank.number)},
                                 {rank.node},
                                 {figure_or_dash(rank.seconds, unit::seconds)},
                                 {figure_or_dash(rank.host_peak, unit::bytes)},
                                 {figure_or_dash(rank.gpu_peak, unit::bytes)},
                                 {rank.status == RankStatus::ok
                                      ? ""
                                      : fmt::format("{}: {}", name_of(rank.status), rank.message),
                                  Ink::red}};
      });
  std::string text = "\n" + nodes.render(terminal) + "\n" + ranks.render(terminal);
  if (const auto& first = job.first_to_run_out) {
    text +=
        "\n" +
        terminal.paint(
            fmt::format("Rank {} came closest to running out: {} memory on {} peaked at {} of {}.",
                        first->rank, first->memory, first->node,
                        format_quantity(first->peak, unit::bytes),
                        format_quantity(first->size, unit::bytes)),
            Ink::bold) +
        "\n";
  }
  const auto explained =
      std::ranges::find(job.ranks, job.explained_rank.value_or(-1), &RankSummary::number);
  if (explained != job.ranks.end()) {
    const char* subject = adds_up_ranks
                              ? "The lines below are of all ranks. Any phases or failure are"
                              : "What follows is";
    const char* reason = explained->status == RankStatus::ok ? "peaked highest" : "failed first";
    text +=
        "\n" +
        terminal.paint(fmt::format("{} of rank {}, which {}.", subject, explained->number, reason),
                       Ink::bold) +
        "\n";
  }
  return text;
}

}  // namespace hiwater

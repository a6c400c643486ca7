#include "report/html/answer_data.hpp"

#include "report/cause_rows.hpp"
#include "report/html/name_table.hpp"

namespace hiwater {
namespace {

/// The CSS class for a terminal colour.
const char* tone_of(Ink ink) {
  if (ink == Ink::red || ink == Ink::green) return ink == Ink::red ? "worse" : "better";
  return ink == Ink::yellow ? "unsure" : ink == Ink::faint ? "faint" : "";
}

void write_cell(json::Writer& out, const Cell& cell) {
  out.field("text", cell.text);
  out.field("tone", tone_of(cell.ink));
}

void write_listing(json::Writer& out, const CauseListing& listing) {
  const Explanation& explanation = *listing.explanation;
  out.field("caption", listing.caption);
  out.field("unit", explanation.unit);
  out.key("remarks").array(remarks_on(explanation));
  out.key("lines").objects(rows_of(explanation), [&](const CauseRow& row) {
    write_cell(out, {row.change, row.ink});
    out.field("amounts", row.amounts);
    out.field("place", row.place);
    out.field("link", explanation.file_url_prefix.empty() ? "" : row.link);
    out.field("source", row.source);
    out.field("remark", row.remark);
  });
  NameTable names;
  out.key("stacks").objects(explanation.stacks, [&](const StackChange& change) {
    out.field("base", change.base);
    out.field("new", change.value);
    names.write_indices(out.key("path"), path_of(change));
  });
  out.key("names").array(names.all());
}

}  // namespace

void write_answer_data(json::Writer& out, const VerdictSummary& summary) {
  const auto write_cells = [&](const std::vector<Cell>& cells) {
    out.objects(cells, [&](const Cell& cell) { write_cell(out, cell); });
  };
  out.object([&] {
    out.field("subtitle", summary.subtitle);
    out.field("alignment", summary.alignment);
    out.key("columns").array(summary.columns);
    out.key("rows").array(summary.rows, write_cells);
    out.key("captions").object([&] {
      for (const auto& [row, caption] : summary.captions) out.field(std::to_string(row), caption);
    });
    out.key("remarks");
    write_cells(summary.remarks);
    out.key("alerts").array(summary.alerts);
    out.key("listings").objects(summary.listings, [&](const CauseListing& listing) {
      write_listing(out, listing);
    });
  });
}

}  // namespace hiwater

#include "report/cause_rows.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cmath>

#include "base/text/text.hpp"
#include "report/profile_lines.hpp"

namespace hiwater {
namespace {

constexpr std::size_t max_secondary_rows = 3;

std::string percent_encoded(std::string_view text, std::string_view unescaped) {
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_safe =
        (byte < 128 && std::isalnum(byte) != 0) || unescaped.find(letter) != unescaped.npos;
    encoded += is_safe ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

/// Whether the git diff touched the line or one of its callers. Empty if that is unknown.
std::string diff_status_of(const LineChange& line) {
  if (!line.is_in_tree || !line.is_touched) return {};
  if (line.stack.front().function.ends_with(removed_mark)) return "removed";
  if (*line.is_touched) return "changed";
  if (!line.touched_caller) return "not changed";
  const StackFrame& caller = line.stack.at(*line.touched_caller);
  return fmt::format("called from the {} {}:{}",
                     caller.function.ends_with(removed_mark) ? "removed" : "changed", caller.file,
                     caller.line);
}

CauseRow row_of_line(const LineChange& line, const Explanation& explanation, Ink ink,
                     const std::string& remark) {
  // A one-row profile, so that the line is formatted as in the output of `hiwater why`.
  Profile profile("", explanation.unit);
  Profile::Row& profile_row = profile.add(line.kind, line.stack, 0);
  profile_row.site = 0;
  profile_row.source = line.source;
  const ProfileLine shown = line_of(profile, profile_row);
  const auto amount = [&](double value) {
    return value == 0 ? "0" : format_quantity(value, explanation.unit);
  };
  CauseRow row{(line.rise() > 0 ? "+" : "-") + amount(std::abs(line.rise())),
               ink,
               fmt::format("{} → {}", amount(line.base), amount(line.value)),
               shown.place,
               {},
               shown.source};
  std::vector<std::string> remarks{remark, diff_status_of(line), shown.remark()};
  std::erase(remarks, "");
  row.remark = join(remarks, "; ");
  if (!line.is_in_tree) return row;
  const StackFrame& site = line.stack.front();
  row.place = fmt::format("{}:{}", site.file, site.line);
  if (!site.function.ends_with(removed_mark)) {
    row.link = fmt::format("{}{}#L{}", percent_encoded(explanation.file_url_prefix, "/:-._~%"),
                           percent_encoded(site.file, "/-._~"), site.line);
  }
  return row;
}

}  // namespace

std::vector<CauseRow> rows_of(const Explanation& explanation) {
  std::vector<CauseRow> rows;
  const auto add = [&](const std::vector<LineChange>& lines, std::size_t max_rows, Ink ink,
                       const char* remark) {
    for (std::size_t at = 0; at < std::min(lines.size(), max_rows); ++at)
      rows.push_back(row_of_line(lines[at], explanation, ink, remark));
  };
  add(explanation.causes, explanation.causes.size(), Ink::red, "");
  add(explanation.moved, max_secondary_rows, Ink::faint, "the cost only moved");
  add(explanation.shrunk,
      explanation.causes.empty() ? explanation.shrunk.size() : max_secondary_rows, Ink::green, "");
  return rows;
}

std::vector<std::string> remarks_on(const Explanation& explanation) {
  std::vector<std::string> remarks;
  if (!explanation.note.empty()) remarks.push_back(explanation.note);
  if (explanation.share <= 0) {
    remarks.emplace_back("no line accounts for it beyond the noise of the profiles");
  } else if (explanation.share < 0.6) {
    remarks.push_back(fmt::format("these account for {:.0f}% of it", 100 * explanation.share));
  }
  return remarks;
}

std::vector<std::string> path_of(const StackChange& change) {
  Profile profile("", "");
  return path_of(profile, profile.add(change.kind, change.stack, 0));
}

}  // namespace hiwater

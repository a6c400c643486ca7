#include "report/verdict_summary.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "base/system/clock.hpp"
#include "base/text/escape.hpp"
#include "base/text/vocabulary.hpp"

namespace hiwater {

void remark_on_guessed_directions(VerdictSummary& summary,
                                  const std::vector<const Subject*>& changed) {
  constexpr std::size_t max_named = 5;
  std::set<std::string> named;
  for (const Subject* subject : changed) {
    const std::string& name = subject->metric == "value" ? subject->name : subject->metric;
    if (!subject->preference.is_guessed || named.size() == max_named || !named.insert(name).second)
      continue;
    const std::string guess = subject->preference.is_unknown
                                  ? "it is not known whether higher or lower is better"
                                  : fmt::format("{} is only guessed to be better",
                                                subject->higher_is_better() ? "higher" : "lower");
    summary.remarks.push_back(
        {fmt::format("For {}, {}. {} {} sets it.", name, guess, vocabulary().better,
                     shell_quoted({name + "=higher|lower|ignore"})),
         Ink::yellow});
  }
}

std::string short_name_of(const CodeState& state) {
  if (state.commit) return state.commit->hash.substr(0, 8) + (state.commit->dirty ? "+" : "");
  return state.unix_time ? format_utc(*state.unix_time) : "?";
}

std::string format_ratio(double ratio) {
  if (ratio >= 100 && ratio < 1e6) return fmt::format("×{:.0f}", ratio);
  if (ratio >= 3) return fmt::format("×{:.3g}", ratio);
  return std::abs(ratio - 1) < 0.0005 ? "0.0%" : fmt::format("{:+.1f}%", 100 * (ratio - 1));
}

}  // namespace hiwater

#include "ops/versus/versus.hpp"

#include "base/secrets/redaction.hpp"
#include "ops/versus/profiles.hpp"
#include "ops/versus/revisions.hpp"
#include "ops/versus/self_timed.hpp"

namespace hiwater {

VersusAnswer compare_live(const VersusOptions& options, const Feedback& feedback) {
  if (options.revisions) return compare_revisions(options, feedback);
  if (options.by_cases && options.commands.size() > 2)
    throw Error("it takes two programs to compare their cases");
  std::vector<Side> sides;
  sides.reserve(options.commands.size());
  for (const std::string& command : options.commands) sides.push_back({command, redacted(command)});

  PairedRunner runner(options, feedback, sides.size());
  ComparedWork work(runner, options);
  Comparison comparison = compare_sides(work, sides, options, feedback);
  if (auto reason = why_time_is_meaningless(runner.first_output()))
    comparison.mark_inconclusive(*reason);
  promote_cpu_time_regressions(comparison);
  if (options.explains) add_causes(comparison, {work, sides, {}}, options, feedback);
  return {std::move(comparison), runner.interruption()};
}

}  // namespace hiwater

#include "cli/args/output.hpp"
#include "cli/command.hpp"
#include "cli/measured_run.hpp"
#include "judge/limit.hpp"
#include "report/text/summary.hpp"

namespace hiwater {
namespace {

int run(const Arguments& arguments) {
  std::vector<Limit> limits;
  for (const std::string& limit : arguments.all("limit"))
    limits.push_back(parse_limit(limit, "--limit"));
  const bool traces = arguments.has("trace") || arguments.has("suppressions");
  return run_and_report(
      arguments, traces ? Tracing::on : Tracing::off,
      [&](const Result& result, const Terminal& terminal) {
        int status = exit_status::fine;
        for (const Limit& limit : limits) {
          const LimitVerdict verdict = judge_limit(limit, result);
          if (verdict.outcome != LimitVerdict::Outcome::kept || !arguments.has("job"))
            tell(summary_of(verdict, terminal));
          if (verdict.outcome != LimitVerdict::Outcome::kept && status != exit_status::gate_failed)
            status = exit_status_of(verdict);
        }
        return status;
      });
}

}  // namespace

Command run_command() {
  return {"run",
          "[OPTION]… [--] PROGRAM [ARGUMENT]…",
          "measure a command's time and peak memory",
          Operands::command,
          {name_option,
           param_option,
           {"runs", "N", "run N times, and give medians"},
           {"warmup", "N", "run N times first, unmeasured"},
           timeout_option,
           {"limit", "METRIC=VALUE", "exit 1 if it is exceeded, 3 if unknown; may be repeated"},
           {"interval", "DURATION", "sample this often, in place of the adaptive pace"},
           gpu_option,
           {"quiet", nullptr, "print no summary or progress bar"},
           {"trace", nullptr, "follow device allocations too, for gpu_allocated and gpu_leaked"},
           suppressions_option,
           json_option,
           save_option,
           db_option,
           {"job", "DIR", "be one rank of a job, and leave a file there for `hiwater show`"},
           {"timeline", "FILE", "write every sample as CSV, as it comes"}},
          run};
}

}  // namespace hiwater

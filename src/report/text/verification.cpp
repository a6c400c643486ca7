#include "report/text/verification.hpp"

#include <fmt/format.h>

#include "report/cells.hpp"
#include "term/table.hpp"

namespace hiwater {

std::string summary_of(const Verification& verification, const Terminal& terminal) {
  std::string text;
  for (const DeviceVerification& device : verification.devices) {
    text += terminal.paint(fmt::format("{}: {}", device.runtime, device.name), Ink::bold);
    text += terminal.paint(device.gpu.empty() ? "" : fmt::format(" ({})", device.gpu)) + '\n';
    Table table("lrrrl", 2);
    if (!device.checks.empty()) table.add_heading({"source", "truth", "seen", "left after"});
    for (const SourceCheck& check : device.checks) {
      if (!check.seen) {
        table.add_spanning({{check.source}, {"unknown: " + check.seen.why().detail, Ink::faint}});
        continue;
      }
      table.add({{check.source},
                 {format_quantity(check.truth, check.unit)},
                 {figure_or_dash(check.seen, check.unit), Ink::bold},
                 {figure_or_dash(check.left_after_release, check.unit)},
                 check.agrees ? Cell{"agrees", Ink::green} : Cell{"DISAGREES", Ink::red}});
    }
    if (!device.error.empty()) table.add_spanning({{device.error, Ink::red}});
    text += table.render(terminal) + '\n';
  }
  Table untried("ll", 2);
  for (const auto& [what, why] : verification.untried) untried.add({{what}, {why, Ink::faint}});
  return verification.untried.empty() ? text : text + "Not tried:\n" + untried.render(terminal);
}

}  // namespace hiwater

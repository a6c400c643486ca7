// A build tool: `hiwater_describe man|bash|zsh|fish FILE` writes the man page or a shell's
// completions from the commands themselves, so that none can go stale.

#include <fmt/format.h>

#include <map>

#include "base/files/write_file.hpp"
#include "base/text/text.hpp"
#include "cli/command.hpp"

namespace hiwater {
namespace {

using Commands = std::vector<Command>;

std::string replaced(std::string text,
                     std::initializer_list<std::pair<std::string_view, std::string_view>> pairs) {
  for (const auto& [old, replacement] : pairs) {
    for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos;
         at += replacement.size())
      text.replace(at, old.size(), replacement);
  }
  return text;
}

std::string roff(const std::string& text) {
  return "\\&" + replaced(text, {{"-", "\\-"}, {"…", "..."}, {"'", "\\(aq"}, {"`", "\""}});
}

std::string man_page(const Commands& commands) {
  std::string page = ".TH HIWATER 1 \"\" \"hiwater " HIWATER_VERSION R"("
.SH NAME
hiwater \- time, peak memory, leaks and regressions of GPU and CPU code
.SH SYNOPSIS
.B hiwater
.IR COMMAND " [" OPTION ]...
.SH COMMANDS
)";
  for (const Command& command : commands) {
    page +=
        fmt::format(".SS {}\n{}\n", roff(fmt::format("hiwater {} {}", command.name, command.usage)),
                    roff(command.summary));
    for (const Option& option : command.options) {
      if (option.name == std::string_view("help")) continue;
      page +=
          fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(fmt::format("--{}", option.name)),
                      option.value_name ? option.value_name : "", roff(option.help));
    }
  }
  return page + R"(.SH ENVIRONMENT
.TP
.B HIWATER_DB
The history: a file, or a PostgreSQL address.
.TP
.B HIWATER_MACHINE
The machine's name in records, in place of the host's.
.SH EXIT STATUS
0 is fine, 1 a failed gate (a limit, a leak, a regression), 2 bad usage or input, and 3 that
hiwater could not tell.
.BR run " and " leaks
pass on a failing command's own status, and use 124 to 127 as
.BR timeout (1)
does.
.SH SEE ALSO
The manual, in share/doc/hiwater.
)";
}

std::string bash_completions(const Commands& commands) {
  std::vector<std::string> names;
  std::string cases;
  for (const Command& command : commands) {
    const std::vector<std::string_view> name = words(command.name);
    if (name.size() == 1) names.emplace_back(command.name);
    std::string options;
    for (const Option& option : command.options) options += fmt::format(" --{}", option.name);
    // Two-word names go first, so that "leaks start" matches before "leaks".
    const std::string line =
        fmt::format("    '{} '*) choices='{}' ;;\n", command.name, trim(options));
    cases.insert(name.size() == 1 ? cases.size() : 0, line);
  }
  return fmt::format(R"(_hiwater() {{
  local typed=${{COMP_WORDS[COMP_CWORD]}} before="${{COMP_WORDS[*]:1:COMP_CWORD-1}} " choices=
  case $before in
    *' -- ') mapfile -t COMPREPLY < <(compgen -c -- "$typed"); return ;;
    *' -- '*) ;;
{}  esac
  [[ $typed == -* ]] || choices=
  [[ $before == 'leaks ' ]] && choices+=' start check'
  [[ $before == ' ' ]] && choices='{}'
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$typed")
}}
complete -o default -F _hiwater hiwater
)",
                     cases, join(names, " "));
}

std::string zsh_completions(const Commands& commands) {
  const auto quoted = [](const char* text) {
    return replaced(text, {{"'", "'\\''"}, {":", "\\:"}});
  };
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    const bool is_one_word = words(command.name).size() == 1;
    if (is_one_word) names += fmt::format("  '{}:{}'\n", command.name, quoted(command.summary));
    std::string line = fmt::format("  '{} '*) _arguments -S", command.name);
    for (const Option& option : command.options)
      line += fmt::format(" \\\n    '*--{}[{}]{}'", option.name, quoted(option.help),
                          option.value_name ? ": :_files" : "");
    line += command.operands == Operands::command ? " '*:: :_normal' ;;\n" : " '*: :_files' ;;\n";
    cases.insert(is_one_word ? cases.size() : 0, line);
  }
  return fmt::format(R"(#compdef hiwater
local -a names=(
{})
if (( CURRENT == 2 )); then _describe command names; return; fi
shift words
(( CURRENT-- ))
case "${{words[*]}} " in
{}esac
)",
                     names, cases);
}

std::string fish_completions(const Commands& commands) {
  const auto quoted = [](const char* text) { return replaced(text, {{"'", "\\'"}}); };
  std::string lines;
  for (const Command& command : commands) {
    const std::vector<std::string_view> name = words(command.name);
    const std::string in_parent = name.size() == 1
                                      ? "__fish_use_subcommand"
                                      : fmt::format("__fish_seen_subcommand_from {}", name.front());
    lines += fmt::format("complete -c hiwater -f -n '{}' -a {} -d '{}'\n", in_parent, name.back(),
                         quoted(command.summary));
    const std::string in_command =
        fmt::format("string match -q \"* {} *\" -- (commandline -cp)", command.name);
    for (const Option& option : command.options)
      lines += fmt::format("complete -c hiwater -n '{}' -l {}{} -d '{}'\n", in_command, option.name,
                           option.value_name ? " -r" : "", quoted(option.help));
  }
  return lines;
}

}  // namespace
}  // namespace hiwater

int main(int argc, char** argv) try {
  using namespace hiwater;
  const std::map<std::string, std::string (*)(const Commands&)> writers{{"man", man_page},
                                                                        {"bash", bash_completions},
                                                                        {"zsh", zsh_completions},
                                                                        {"fish", fish_completions}};
  if (argc != 3) return exit_status::bad_input;
  write_file(argv[2], writers.at(argv[1])(all_commands()));
} catch (const std::exception& error) {
  hiwater::write_all(STDERR_FILENO, error.what());
  return hiwater::exit_status::bad_input;
}

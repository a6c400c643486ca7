#include "ops/versus/benchmark_program.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files/read_file.hpp"
#include "base/system/environment.hpp"
#include "base/system/subprocess.hpp"
#include "base/text/escape.hpp"
#include "base/text/text.hpp"
#include "base/text/units.hpp"
#include "hiwater/error.hpp"

namespace hiwater {
namespace {

/// An extended regular expression that matches exactly `text`. Both libraries accept this syntax.
std::string exact_regex_for(const std::string& text) {
  std::string pattern = "^";
  for (const char letter : text) {
    if (std::string_view(".[\\()*+?{|^$").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern + "$";
}

/// The program that a shell line runs. Empty unless appended flags would reach that program.
std::string only_program_in(const std::string& command_text) {
  if (const auto plain = split_simple_command(command_text)) return plain->front();
  if (trim(command_text).find_first_of("|&;<>`#\n") != std::string_view::npos) return {};
  for (const std::string_view word : words(command_text)) {
    if (word.find('=') == std::string_view::npos) return std::string(word);
  }
  return {};
}

std::string with_advice_on_pipes(const std::string& command_text, const std::string& remedy) {
  if (split_simple_command(command_text) || command_text.find_first_of("|>") == std::string::npos)
    return remedy;
  return "leave out any pipe or redirection, since its output is read; otherwise " + remedy;
}

}  // namespace

BenchmarkProgram::BenchmarkProgram(std::string_view command_text, std::string folder)
    : command_text_(trim(command_text)), folder_(std::move(folder)) {
  const std::string help = output_of_command(command_text_ + " --help");
  if (help.find("--benchmark_list_tests") != std::string::npos) {
    kind_ = Kind::google;
  } else if (help.find("--axis") == std::string::npos) {
    throw Error(
        fmt::format(
            "'{}' answers --help as no program of hiwater's harness or of Google Benchmark does",
            command_text_),
        with_advice_on_pipes(
            command_text_,
            "compare it as a command, or compare the files of results that it writes"));
  }
  const std::string list = output_of_command(command_to_list());
  for (const std::string_view line : split(list, '\n')) {
    if (!line.empty() && std::find(cases_.begin(), cases_.end(), line) == cases_.end())
      cases_.emplace_back(line);
  }
}

bool BenchmarkProgram::is_benchmark_executable(const std::string& command_text,
                                               const std::string& folder) {
  const std::string program = only_program_in(command_text);
  if (program.find('/') == std::string::npos) return false;
  const auto bytes =
      read_file(program.starts_with('/') || folder.empty() ? program : folder + "/" + program, gib);
  const auto contains_text = [&](const char* mark) {
    return bytes->find(mark) != std::string::npos;
  };
  return bytes && bytes->starts_with("\177ELF") &&
         (contains_text("libbenchmark.so") || contains_text("benchmark_list_tests") ||
          contains_text("hiwater10bench_main"));
}

std::string BenchmarkProgram::command_to_list() const {
  return command_text_ + (kind_ == Kind::google ? " --benchmark_list_tests" : " --list");
}

std::string BenchmarkProgram::output_of_command(const std::string& command) const {
  const std::string cd_prefix = folder_.empty() ? "" : shell_quoted({"cd", folder_}) + " || exit\n";
  ProgramOutput output = output_of({"/bin/sh", "-c", cd_prefix + command});
  if (output.exit_status == 0) return std::move(output.out);
  throw Error(
      fmt::format("'{}' failed: {}", command,
                  output.err.empty() ? fmt::format("exit status {}", output.exit_status.value_or(0))
                                     : std::string(split(trim(output.err), '\n').front())),
      with_advice_on_pipes(
          command_text_,
          "give a program of hiwater's harness or of Google Benchmark, with its own options"));
}

std::string BenchmarkProgram::command_for(const std::string& title, const std::string& file,
                                          std::optional<double> seconds, bool with_cpu_time) const {
  const bool is_hiwater_harness = kind_ == Kind::hiwater;
  const std::string duration_flag = is_hiwater_harness ? "--time" : "--benchmark_min_time";
  std::vector<std::string> flags{"--filter=" + exact_regex_for(title), "--json=" + file};
  if (!is_hiwater_harness) {
    flags = {"--benchmark_filter=" + exact_regex_for(title), "--benchmark_out=" + file,
             "--benchmark_out_format=json"};
  }
  // The duration has no unit, because only later releases of Google Benchmark accept one.
  const bool has_duration = std::ranges::any_of(words(command_text_), [&](std::string_view word) {
    return word.substr(0, word.find('=')) == duration_flag;
  });
  if (seconds && !has_duration) flags.push_back(fmt::format("{}={}", duration_flag, *seconds));
  if (is_hiwater_harness && with_cpu_time) flags.emplace_back("--cpu-time");
  return command_text_ + " " + shell_quoted(flags);
}

std::string pytest_benchmark_setting(const std::string& file, bool time_is_cpu_time) {
  return fmt::format("PYTEST_ADDOPTS={} {}{}", environment_variable("PYTEST_ADDOPTS").value_or(""),
                     shell_quoted({"--benchmark-json=" + file}),
                     time_is_cpu_time ? " --benchmark-timer=time.process_time" : "");
}

}  // namespace hiwater

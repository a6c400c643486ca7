#include "ops/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/files/gzip.hpp"
#include "base/files/read_file.hpp"
#include "base/files/write_file.hpp"
#include "base/system/environment.hpp"
#include "base/text/escape.hpp"
#include "base/text/text.hpp"
#include "base/text/units.hpp"
#include "formats/exports/csv.hpp"
#include "hiwater/error.hpp"
#include "measure/sample_log.hpp"
#include "record/profiles/row_kind.hpp"
#include "report/data/watch_log.hpp"

namespace hiwater {
namespace {

constexpr std::size_t sniffed_bytes = 64 * kib;

bool has_text(std::string_view start, std::string_view part) {
  return start.find(part) != start.npos;
}

bool is_an_answer(std::string_view start) {
  // For each JSON answer: its prefix, and a later key that another program's file is unlikely to
  // have as well.
  using JsonSignature = std::pair<std::string_view, std::string_view>;
  constexpr std::array<JsonSignature, 10> signatures{{{R"({"base":)", R"("verdicts":[)"},
                                                      {R"({"commit":)", R"("candidates":[)"},
                                                      {R"({"changes":[)", R"("suite_wide":)"},
                                                      {R"({"name":)", R"("smallest_too_large":)"},
                                                      {R"({"series":[)", R"("setup":)"},
                                                      {R"({"runs":[)", R"(,"machine":")"},
                                                      {R"({"pruned":)", R"("bytes":)"},
                                                      {R"({"imported":)", R"("already_stored":)"},
                                                      {R"({"devices":[)", R"("unavailable":{)"},
                                                      {R"({"verified":[)", R"("runtime":)"}}};
  return std::ranges::any_of(signatures, [&](const JsonSignature& signature) {
    return start.starts_with(signature.first) &&
           (has_text(start, signature.second) ||
            start.substr(signature.first.size()).starts_with(']'));
  });
}

/// Folded stacks end each line with a number. hiwater's also name a row kind, in brackets.
bool is_folded(std::string_view start) {
  const std::string_view line = start.substr(0, start.find('\n'));
  const bool ends_in_a_number = to_number<double>(line.substr(line.rfind(' ') + 1)).has_value();
  return ends_in_a_number && std::ranges::any_of(row_kinds, [&](const auto& kind) {
           return has_text(start, fmt::format("[{}]", kind.description));
         });
}

bool is_pprof(std::string_view start) try {
  Gunzip gunzip("");
  gunzip.feed(std::string(start));
  if (!is_gzip(start)) return false;
  // Ours begin with the names of their sample types. Each name follows its tag and its length.
  const std::string head(gunzip.decompress(256));
  return has_text(head, "\x32\x08resident") || has_text(head, "\x32\x0agpu_leaked");
} catch (const Error&) {
  return false;
}

bool is_of_kind(std::string_view start, OutputKind kind) {
  using enum OutputKind;
  switch (kind) {
    case records: return start.starts_with(R"({"hiwater":)");
    case answer: return is_an_answer(start);
    case markdown: return start.starts_with("### hiwater: ");
    case page:
      return start.starts_with("<!doctype html>") && has_text(start, "<title>hiwater</title>");
    case samples: return start.starts_with(SampleLog::heading);
    // Release 1.0 had no last column.
    case history_csv: return start.starts_with(std::string_view(csv_header).substr(0, 80));
    case watch_json: return start.starts_with(R"({"time":")") && has_text(start, R"("seconds":)");
    case watch_csv: return start.starts_with(device_csv_heading);
    case prometheus: return start.starts_with("# HELP hiwater_");
    case folded_stacks: return is_folded(start);
    case pprof: return is_pprof(start);
    case trace_events: return start.starts_with(R"({"displayTimeUnit":"ms","traceEvents":[)");
    case leak_state: return start.starts_with(R"({"boot":)");
  }
  return false;
}

bool is_step_summary(const std::string& path, OutputKind kind) {
  const std::string summary = environment_variable("GITHUB_STEP_SUMMARY").value_or("");
  return kind == OutputKind::markdown && !summary.empty() && is_same_file(path, summary);
}

}  // namespace

void require_replaceable(const std::string& path, OutputKind kind) {
  require_writable(path);
  if (is_stream(path) || !path_exists(path) || is_step_summary(path, kind)) return;
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string start(sniffed_bytes, '\0');
  const ssize_t size = ::read(file.number(), start.data(), start.size());
  start.resize(std::max<ssize_t>(size, 0));
  if (size >= 0 && (trim(start).empty() || is_of_kind(start, kind))) return;
  throw Error(
      fmt::format("'{}' exists, and is not what hiwater would write there, so it was not replaced",
                  path),
      fmt::format("choose another file; or to force it, delete that one first: rm -- {}",
                  shell_quoted({path})));
}

void write_output(const std::string& path, OutputKind kind, std::string_view text) {
  if (is_step_summary(path, kind)) return append_to_file(path, text);
  require_replaceable(path, kind);  // The measured command may have created the file.
  write_file(path, text);
}

}  // namespace hiwater

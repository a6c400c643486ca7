#include "formats/read_paths.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "base/files/read_file.hpp"
#include "base/files/text_stream.hpp"
#include "base/files/write_file.hpp"
#include "base/text/text.hpp"
#include "formats/asv/folder.hpp"
#include "formats/file_reader.hpp"
#include "formats/formats.hpp"
#include "formats/json_in_text.hpp"
#include "formats/unread_forms.hpp"
#include "job/folder.hpp"

namespace hiwater {
namespace {

constexpr int max_folder_depth = 64;

TextBuffer buffer_of(const std::shared_ptr<TextStream>& stream) {
  return TextBuffer([stream](std::string& text) { return stream->append_to(text); });
}

/// Sets `head` to the file's first bytes, even if it throws.
bool read_file_with(FileReader& reader, const std::string& path, std::string& head) try {
  const auto stream = std::make_shared<TextStream>(path);
  TextBuffer input = buffer_of(stream);
  try {
    input.fill(1);
  } catch (const InvalidText&) {
    head = stream->first_bytes();
    throw;
  }
  head = input.text();
  struct stat status {};
  const bool is_large =
      path != "-" && ::stat(path.c_str(), &status) == 0 && status.st_size >= 128 * kib;
  const auto reopen = [&] { return buffer_of(std::make_shared<TextStream>(path)); };
  return (is_large && reader.read_in_slices(reopen)) || reader.read(input);
} catch (const TooManyResults& error) {
  throw Error(fmt::format("{}: {}", path, error.what()), error.remedy());
}

/// For a file in a folder that could not be read. If so, that is an error.
bool seems_to_hold_results(std::string_view head, bool is_invalid_text) {
  if (is_binary(head)) return false;
  if (find_json_object(head) != std::string_view::npos && has_key_of_a_known_format(head))
    return true;
  if (is_invalid_text) return !text_formats_in(head).empty();
  return head.find('{') == std::string_view::npos;  // Not JSON, so a text parser recognised it.
}

class PathReader {
 public:
  PathReader(std::string columns, std::function<void(Record)> on_record)
      : columns_(std::move(columns)), on_record_(std::move(on_record)) {}

  void read_named_path(const std::string& path) {
    if (struct stat status{}; ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
      const int before = found_.files;
      search(path.ends_with('/') ? path : path + "/", 0);
      if (found_.files > before) return;
      throw Error(fmt::format("{}: the folder holds no results{}", path,
                              found_.warnings.empty() ? "" : "; " + found_.warnings.back()),
                  known_formats());
    }
    const auto asv = read_asv_folder(path.substr(0, path.rfind('/') + 1));
    const std::string source = path == "-" ? "standard input" : path;
    FileReader reader(source, {columns_, asv ? &*asv : nullptr}, record_sink());
    std::string head;
    std::optional<Error> diagnosis;
    try {
      if (count_file(read_file_with(reader, path, head))) return;
    } catch (const AmbiguousTable& error) {
      diagnosis = error;
    } catch (const InvalidText& error) {
      if (!is_binary(head)) diagnosis = error;
    }
    if (auto unsupported = diagnose_unsupported_format(source, head))
      diagnosis = std::move(unsupported);
    if (diagnosis) throw Error(*diagnosis);
    if (head.empty()) throw Error(path + ": the file is empty", known_formats());
    throw Error(path + ": it holds no results in a known format",
                is_binary(head)
                    ? "it is binary, or UTF-16 with no byte-order mark; save it as UTF-8"
                    : fmt::format("{}, if they start within a file's first {}", known_formats(),
                                  format_bytes(max_head_bytes)));
  }

  FoundRecords finish() { return std::move(found_); }

 private:
  static std::string known_formats() { return "hiwater reads " + titles_of_formats(); }

  std::function<void(Record)> record_sink() {
    return [this](Record record) {
      for (Result& result : record.results) redact_name_and_params(result);
      on_record_ ? on_record_(std::move(record)) : found_.records.push_back(std::move(record));
    };
  }

  bool count_file(bool had_records) {
    found_.files += had_records ? 1 : 0;
    return had_records;
  }

  /// Loads the metadata of an ASV machine folder, if `folder` (empty, or ending in "/") is one.
  static std::optional<AsvFolder> read_asv_folder(const std::string& folder) {
    if (!path_exists(folder + "machine.json")) return std::nullopt;
    AsvFolder asv;
    const json::Document machine(read_text_file(folder + "machine.json", mib),
                                 folder + "machine.json");
    for (const auto& [key, value] : machine.root().members())
      asv.machine[std::string(key)] = value.label();
    if (const std::string path = folder + "../benchmarks.json"; path_exists(path)) {
      const json::Document listed(read_text_file(path, max_input_bytes), path);
      asv.benchmarks = read_asv_benchmarks(listed.root());
    }
    return asv;
  }

  void read_found_file(const std::string& path, const AsvFolder* asv) {
    FileReader reader(path, {columns_, asv}, record_sink());
    std::string head;
    try {
      if (count_file(read_file_with(reader, path, head))) return;
    } catch (const AmbiguousTable& error) {
      if (path.ends_with(".csv"))
        found_.warnings.push_back(fmt::format("passed over {}. {}", error.what(), error.remedy()));
    } catch (const Error& error) {
      // asv skips files that it cannot read, so they accumulate in its folders. A killed job leaves
      // a truncated .gz log. Both get a warning, not an error.
      const bool may_be_broken = asv || path.ends_with(".gz");
      const bool is_invalid_text = dynamic_cast<const InvalidText*>(&error) != nullptr;
      if (reader.has_records() || (!may_be_broken && seems_to_hold_results(head, is_invalid_text)))
        throw;
      if (may_be_broken || (is_invalid_text && !is_binary(head)))
        found_.warnings.push_back(fmt::format("passed over {}", error.what()));
    }
    ++found_.passed_over;
  }

  void search(const std::string& folder, int depth) {
    if (depth > max_folder_depth)
      throw Error(
          fmt::format("{}: folders are nested more than {} deep", folder, max_folder_depth));
    if (::access(folder.c_str(), R_OK | X_OK) != 0)
      throw Error(fmt::format("cannot read {}: {}", folder, system_message()));
    const auto asv = read_asv_folder(folder);
    const bool is_asv_project =
        path_exists(folder + "asv.conf.json") || file_name(absolute_path(folder)) == ".asv";
    std::vector<std::string> rank_files;
    for (const std::string& name : list_folder(folder)) {
      const std::string path = folder + name;
      if (is_rank_file(name)) rank_files.push_back(path);
      if (is_rank_file(name) || name.starts_with(temporary_file_prefix)) continue;
      struct stat status {};
      if (::stat(path.c_str(), &status) != 0 ||
          !(S_ISDIR(status.st_mode) || S_ISREG(status.st_mode))) {
        ++found_.passed_over;
      } else if (S_ISDIR(status.st_mode)) {
        const bool holds_no_results = name == ".git" || name == ".hiwater" ||
                                      name == "node_modules" || path_exists(path + "/pyvenv.cfg") ||
                                      (is_asv_project && (name == "env" || name == "html"));
        if (!holds_no_results && read_link(path).empty()) search(path + "/", depth + 1);
      } else if (!(asv && name == "machine.json") && name != "asv.conf.json") {
        read_found_file(path, asv ? &*asv : nullptr);
      }
    }
    if (!rank_files.empty()) read_job(folder, rank_files);
  }

  void read_job(const std::string& folder, const std::vector<std::string>& paths) {
    const LatestJob job = latest_job_among(paths);
    if (job.earlier_files > 0)
      found_.warnings.push_back(fmt::format("{}: passed over {} of an earlier job", folder,
                                            counted(job.earlier_files, "file")));
    record_sink()(merge_ranks(job));
    found_.files += static_cast<int>(job.files.size());
  }

  std::string columns_;
  std::function<void(Record)> on_record_;
  FoundRecords found_;
};

}  // namespace

FoundRecords read_paths(const std::vector<std::string>& paths, const std::string& columns,
                        const std::function<void(Record)>& on_record) {
  PathReader reader(columns, on_record);
  for (const std::string& path : paths) reader.read_named_path(path);
  return reader.finish();
}

}  // namespace hiwater

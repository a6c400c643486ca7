#include "formats/read_paths.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <array>

#include "base/read_file.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "base/write_file.hpp"
#include "formats/asv/folder.hpp"
#include "formats/formats.hpp"
#include "job/folder.hpp"

namespace hiwater {
namespace {

constexpr int deepest_folder = 64;

/// Saves reading a checkpoint of many gigabytes only to find that it is no log.
bool starts_as_text(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string head(4096, '\0');
  head.resize(std::max<ssize_t>(::read(file.number(), head.data(), head.size()), 0));
  return decode_text(head).find('\0') == std::string::npos;
}

std::vector<Record> read_if_large(const std::string& path) {
  constexpr std::size_t block_bytes = 32 * kib;
  struct stat status {};
  if (path == "-" || ::stat(path.c_str(), &status) != 0 || status.st_size < 128 * kib ||
      status.st_size > largest_input)
    return {};
  return read_in_slices(path, [&]() -> json::AppendBlock {
    const auto file = std::make_shared<Descriptor>(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    return [file](std::string& text) {
      const std::size_t before = text.size();
      text.resize(before + block_bytes);
      text.resize(before +
                  std::max<ssize_t>(::read(file->number(), &text[before], block_bytes), 0));
      return text.size() > before;
    };
  });
}

std::string padded_text_of(const std::string& path) {
  std::string text = read_text_file(path, largest_input);
  text.reserve(text.size() + json::Document::padding);
  return text;
}

bool seems_to_hold_results(std::string_view text) {
  const std::string_view head = text.substr(0, 65536);
  if (has_telltale_key(head)) return true;
  return head.find('{') == std::string_view::npos;  // Then it was a table's reader that threw.
}

class PathReader {
 public:
  PathReader(std::string columns, std::function<void(Record)> take)
      : columns_(std::move(columns)), take_(std::move(take)) {}

  void read_named(const std::string& path) {
    if (struct stat status{}; ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
      const int before = found_.files;
      search(path.ends_with('/') ? path : path + "/", 0);
      if (found_.files > before) return;
      throw Error(fmt::format("{}: the folder holds no results{}", path,
                              found_.warnings.empty() ? "" : "; " + found_.warnings.back()),
                  known_formats());
    }
    if (keep(read_if_large(path))) return;
    const std::string text = padded_text_of(path);
    const auto asv = asv_around(path.substr(0, path.rfind('/') + 1));
    if (keep(read_any_format({path == "-" ? "standard input" : path,
                              text,
                              {columns_, asv ? &*asv : nullptr},
                              true})))
      return;
    throw Error(
        fmt::format("{}: {}", path,
                    text.empty() ? "the file is empty" : "it holds no results in a known format"),
        known_formats());
  }

  FoundRecords take() { return std::move(found_); }

 private:
  static std::string known_formats() { return "hiwater reads " + titles_of_formats(); }

  bool keep(std::vector<Record> records) {
    if (records.empty()) return false;
    ++found_.files;
    for (Record& record : records) {
      if (take_) {
        take_(std::move(record));
      } else {
        found_.records.push_back(std::move(record));
      }
    }
    return true;
  }

  /// `folder` is empty, or ends in a slash.
  static std::optional<AsvFolder> asv_around(const std::string& folder) {
    if (!path_exists(folder + "machine.json")) return std::nullopt;
    AsvFolder asv;
    const json::Document machine(read_text_file(folder + "machine.json", mib),
                                 folder + "machine.json");
    for (const auto& [key, value] : machine.root().members())
      asv.machine[std::string(key)] = value.label();
    if (const std::string path = folder + "../benchmarks.json"; path_exists(path)) {
      const json::Document listed(read_text_file(path, largest_input), path);
      asv.benchmarks = std::make_shared<AsvBenchmarks>(read_asv_benchmarks(listed.root()));
    }
    return asv;
  }

  void read_found(const std::string& path, const AsvFolder* asv) {
    if (keep(read_if_large(path))) return;
    const std::string text = starts_as_text(path) ? padded_text_of(path) : "";
    std::vector<Record> records;
    try {
      records = read_any_format({path, text, {columns_, asv}, true});
    } catch (const DoubtfulTable& error) {
      if (path.ends_with(".csv"))
        found_.warnings.push_back(fmt::format("passed over {}. {}", error.what(), error.remedy()));
    } catch (const Error& error) {
      // asv itself passes over what it cannot read, so its folders gather such files.
      if (!asv && seems_to_hold_results(text)) throw;
      if (asv) found_.warnings.push_back(fmt::format("passed over {}", error.what()));
    }
    if (!keep(std::move(records))) ++found_.passed_over;
  }

  void search(const std::string& folder, int depth) {
    if (depth > deepest_folder)
      throw Error(fmt::format("{}: folders are nested more than {} deep", folder, deepest_folder));
    if (::access(folder.c_str(), R_OK | X_OK) != 0)
      throw Error(fmt::format("cannot read {}: {}", folder, system_message()));
    const auto asv = asv_around(folder);
    const bool is_asv_project =
        path_exists(folder + "asv.conf.json") || file_name(absolute_path(folder)) == ".asv";
    std::vector<std::string> rank_files;
    for (const std::string& name : list_folder(folder)) {
      const std::string path = folder + name;
      if (is_rank_file(name)) rank_files.push_back(path);
      if (is_rank_file(name) || name.starts_with(draft_prefix)) continue;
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
        read_found(path, asv ? &*asv : nullptr);
      }
    }
    if (!rank_files.empty()) read_job(folder, rank_files);
  }

  void read_job(const std::string& folder, const std::vector<std::string>& paths) {
    const LatestJob job = latest_job_among(paths);
    if (job.earlier_files > 0)
      found_.warnings.push_back(fmt::format("{}: passed over {} of an earlier job", folder,
                                            counted(job.earlier_files, "file")));
    std::vector<Record> merged;
    merged.push_back(merge_ranks(job));
    keep(std::move(merged));
    found_.files += static_cast<int>(job.files.size()) - 1;
  }

  std::string columns_;
  std::function<void(Record)> take_;
  FoundRecords found_;
};

}  // namespace

FoundRecords read_paths(const std::vector<std::string>& paths, const std::string& columns,
                        const std::function<void(Record)>& take) {
  PathReader reader(columns, take);
  for (const std::string& path : paths) reader.read_named(path);
  return reader.take();
}

}  // namespace hiwater

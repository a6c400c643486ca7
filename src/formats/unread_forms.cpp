#include "formats/unread_forms.hpp"

#include <fmt/format.h>

#include <array>

namespace hiwater {
namespace {

struct UnsupportedFormat {
  std::string_view signature;
  const char* what;
  const char* remedy;
};

constexpr const char* nvidia_smi_query =
    "nvidia-smi --query-gpu=timestamp,index,memory.used,utilization.gpu --format=csv";
constexpr const char* amd_smi_query = "amd-smi metric --usage --mem-usage --csv";

constexpr std::array unsupported_text_formats{
    UnsupportedFormat{"Time (mean ± ", "hyperfine's console text", "--export-json FILE"},
    UnsupportedFormat{"| Command | Mean [", "hyperfine's Markdown", "--export-json FILE"},
    UnsupportedFormat{"Name (time in ", "pytest-benchmark's table", "--benchmark-json FILE"},
    UnsupportedFormat{"name,min,max,mean", "pytest-benchmark's CSV", "--benchmark-json FILE"},
    UnsupportedFormat{"# Benchmark Results", "nvbench's Markdown", "--json FILE"},
    UnsupportedFormat{"Benchmark,Device,", "nvbench's CSV", "--json FILE"},
    UnsupportedFormat{"Mean +- std dev", "pyperf's console text", "-o FILE.json"},
    UnsupportedFormat{"    err% |", "nanobench's table",
                      "render(ankerl::nanobench::templates::json(), bench, out)"},
    UnsupportedFormat{"\"elapsed\";\"error %\"", "nanobench's CSV",
                      "render(ankerl::nanobench::templates::json(), bench, out)"},
    UnsupportedFormat{"\"catch2-version\"", "Catch2's JSON, which has no benchmarks",
                      "--reporter xml"},
    UnsupportedFormat{"<testsuites", "JUnit's XML, which has no benchmarks",
                      "Catch2's --reporter xml, or pytest's --benchmark-json FILE"},
    UnsupportedFormat{"NVSMI LOG", "nvidia-smi -q", nvidia_smi_query},
    UnsupportedFormat{"<nvidia_smi_log", "nvidia-smi's XML", nvidia_smi_query},
    UnsupportedFormat{"# gpu        pid", "nvidia-smi pmon", "nvidia-smi dmon -s um"},
    UnsupportedFormat{"# gpu         pid", "nvidia-smi pmon", "nvidia-smi dmon -s um"},
    UnsupportedFormat{"GFX_ACTIVITY:", "amd-smi's text", amd_smi_query},
    UnsupportedFormat{"USED_VRAM:", "amd-smi's text", amd_smi_query},
    UnsupportedFormat{"VRAM_USED", "amd-smi's table", amd_smi_query},
    UnsupportedFormat{"| AMD-SMI ", "amd-smi's table", amd_smi_query},
    UnsupportedFormat{"Line #    Mem usage", "memory_profiler's table of lines", "mprof run"}};

/// Recognised by the magic number at the start of the file.
constexpr std::array unsupported_containers{
    UnsupportedFormat{"\xfd"
                      "7zXZ",
                      "compressed by xz", "pipe it through xzcat, and give -"},
    UnsupportedFormat{"\x28\xb5\x2f\xfd", "compressed by zstd",
                      "pipe it through zstdcat, and give -"},
    UnsupportedFormat{"BZh", "compressed by bzip2", "pipe it through bzcat, and give -"},
    UnsupportedFormat{"PK\x03\x04", "a zip archive or a spreadsheet",
                      "unpack it, or save it as CSV"},
    UnsupportedFormat{"SQLite format 3", "a database",
                      "if it is a history, `hiwater export --json` writes its records"}};

}  // namespace

std::optional<Error> diagnose_unsupported_format(const std::string& path, std::string_view head) {
  constexpr std::size_t tar_magic_offset = 257;
  if (head.size() > tar_magic_offset && head.substr(tar_magic_offset).starts_with("ustar"))
    return Error(path + ": it is a tar archive", "unpack it, and give the folder");
  for (const UnsupportedFormat& candidate : unsupported_containers) {
    if (head.starts_with(candidate.signature))
      return Error(fmt::format("{}: it is {}", path, candidate.what), candidate.remedy);
  }
  for (const UnsupportedFormat& candidate : unsupported_text_formats) {
    if (head.find(candidate.signature) != std::string_view::npos)
      return Error(fmt::format("{}: hiwater does not read {}", path, candidate.what),
                   fmt::format("it reads what this writes: {}", candidate.remedy));
  }
  return std::nullopt;
}

}  // namespace hiwater

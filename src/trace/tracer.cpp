#include "trace/tracer.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <cstdio>

#include "base/environment.hpp"
#include "base/read_file.hpp"
#include "base/text.hpp"
#include "base/write_file.hpp"
#include "trace/cupti_search.hpp"
#include "trace/findings.hpp"

namespace hiwater {

std::string_view injected_library();  // Made by the build.

namespace {

std::string make_trace_folder() {
  for (const std::string& parent :
       {environment_variable("TMPDIR").value_or(""), std::string("/tmp"), std::string("/var/tmp"),
        std::string("/dev/shm")}) {
    std::string folder = absolute_path(parent) + "/hiwater-XXXXXX";
    struct statvfs mount {};
    const bool runs_code =
        ::statvfs(parent.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) == 0;
    // LD_PRELOAD has no way to quote its separators.
    if (runs_code && folder.find_first_of(": $") == std::string::npos && ::mkdtemp(folder.data()))
      return folder;
  }
  throw Error("tracing needs a temporary folder from which a library can be loaded",
              "set TMPDIR to a writable folder that is not mounted noexec");
}

std::string with_added(const char* variable, const std::string& ours, bool ours_first) {
  const std::string theirs = environment_variable(variable).value_or("");
  if (theirs.empty()) return fmt::format("{}={}", variable, ours);
  return fmt::format("{}={}:{}", variable, ours_first ? ours : theirs, ours_first ? theirs : ours);
}

}  // namespace

Tracer::Tracer(const std::string& program, Suppressions suppressions)
    : folder_(make_trace_folder()),
      cupti_paths_(join(find_cupti(program), "\n")),
      suppressions_(std::move(suppressions)) {}

Tracer::~Tracer() {
  remove_trace(folder_);
  std::remove(library_path().c_str());
  ::rmdir(folder_.c_str());
}

std::vector<std::string> Tracer::environment() const {
  return {with_added("OPENCL_LAYERS", library_path(), false),
          with_added("LD_PRELOAD", library_path(), false),
          "CUDA_INJECTION64_PATH=" + library_path(),
          // AddressSanitizer refuses to start behind a preload, though ours is no threat to it.
          with_added("ASAN_OPTIONS", "verify_asan_link_order=0", true)};
}

void Tracer::start_trace() const {
  if (!path_exists(library_path())) write_file(library_path(), injected_library());
  create_trace(folder_, cupti_paths_, environment_variable("CUDA_INJECTION64_PATH").value_or(""));
  // A child that drops root must still load the library, or nothing would tell of its allocations.
  if (::geteuid() == 0) {
    ::chmod(library_path().c_str(), 0644);
    ::chmod(folder_.c_str(), 0711);
  }
}

void Tracer::read_into(Result& result) const {
  add_findings(result, read_trace(folder_), suppressions_);
}

}  // namespace hiwater

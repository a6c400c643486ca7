#include "trace/control.hpp"

#include <sys/mman.h>

#include "base/files/read_file.hpp"

namespace hiwater {

ControlFile::ControlFile(const TraceFolder& folder) {
  folder.add_private_file(trace::control_file, std::string(sizeof *shared_, '\0'));
  const Descriptor file(::open(folder.path_of(trace::control_file).c_str(), O_RDWR | O_CLOEXEC));
  void* mapping =
      ::mmap(nullptr, sizeof *shared_, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
  if (mapping == MAP_FAILED) {
    throw Error("cannot map a file in " + folder.path() + ": " + system_message(),
                "set TMPDIR to a local folder");
  }
  shared_ = static_cast<trace::Control*>(mapping);
  const auto overcommit = read_file("/proc/sys/vm/overcommit_memory");
  shared_->is_overcommit_strict = overcommit && overcommit->starts_with('2');
  shared_->headroom_bytes = INT64_MAX;
}

ControlFile::~ControlFile() {
  stop_listening();
  ::munmap(shared_, sizeof *shared_);
}

void ControlFile::stop_listening() {
  shared_->headroom_bytes = INT64_MAX;
  listener_.reset();
}

}  // namespace hiwater

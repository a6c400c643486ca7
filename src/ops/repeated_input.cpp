#include "ops/repeated_input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/descriptor.hpp"

namespace hiwater {

RepeatedInput::RepeatedInput() : file_offset_(::lseek(STDIN_FILENO, 0, SEEK_CUR)) {
  struct stat input {};
  if (::fstat(STDIN_FILENO, &input) != 0 || !(S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode)))
    return;
  // A writer that has nothing to say gets a moment to close its end.
  pollfd ready{STDIN_FILENO, POLLIN, 0};
  ::poll(&ready, 1, 50);
  pipe_ = look_into_pipe();
}

RepeatedInput::PipeContents RepeatedInput::look_into_pipe() {
  PipeContents contents{.start = std::string(4096, '\0')};
  pollfd ready{STDIN_FILENO, POLLRDHUP, 0};
  contents.has_ended = ::poll(&ready, 1, 0) > 0;
  ::ioctl(STDIN_FILENO, FIONREAD, &contents.bytes);
  std::string& start = contents.start;
  ssize_t size = ::recv(STDIN_FILENO, start.data(), start.size(), MSG_PEEK | MSG_DONTWAIT);
  if (std::array<int, 2> ends{}; size < 0 && ::pipe2(ends.data(), O_CLOEXEC) == 0) {
    const Descriptor copy(ends[0]);
    const Descriptor writer(ends[1]);
    if (::tee(STDIN_FILENO, writer.number(), start.size(), SPLICE_F_NONBLOCK) > 0)
      size = ::read(copy.number(), start.data(), start.size());
  }
  start.resize(std::max<ssize_t>(size, 0));
  return contents;
}

void RepeatedInput::restore() {
  if (file_offset_ >= 0) ::lseek(STDIN_FILENO, file_offset_, SEEK_SET);
  if (!pipe_) return;
  const PipeContents now = look_into_pipe();
  const bool was_drained = now.has_ended && !pipe_->has_ended && now.bytes == 0;
  if (was_drained || now.bytes < pipe_->bytes || !now.start.starts_with(pipe_->start)) {
    throw InputWasUsedUp(
        "the first run read what was piped in, so the others would measure no work",
        "save the input to a file and redirect it with <, which is rewound for each run; "
        "or put the pipe into the command, as in sh -c 'producer | command'");
  }
}

}  // namespace hiwater

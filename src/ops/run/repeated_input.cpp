#include "ops/run/repeated_input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/files/descriptor.hpp"
#include "base/text/text.hpp"

namespace hiwater {

RepeatedInput::RepeatedInput(const std::vector<std::string>& arguments)
    : file_offset_(::lseek(STDIN_FILENO, 0, SEEK_CUR)) {
  watch(STDIN_FILENO);
  for (const std::string& argument : arguments) {
    const std::size_t slash = argument.rfind("/fd/");
    if (slash == std::string::npos) continue;
    if (const auto descriptor = to_number<int>(argument.substr(slash + 4))) watch(*descriptor);
  }
}

void RepeatedInput::watch(int descriptor) {
  struct stat input {};
  if (::fstat(descriptor, &input) != 0 || !(S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode)) ||
      (::fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY)
    return;
  // Give a writer with no data 50 ms to close its end.
  pollfd ready{descriptor, POLLIN, 0};
  ::poll(&ready, 1, 50);
  pipes_[descriptor] = peek(descriptor);
}

/// Consumes nothing: a socket is read with MSG_PEEK, and a pipe is copied with tee(2).
RepeatedInput::PipeContents RepeatedInput::peek(int pipe) {
  PipeContents contents{.start = std::string(4096, '\0')};
  pollfd ready{pipe, POLLRDHUP, 0};
  contents.has_ended = ::poll(&ready, 1, 0) > 0;
  ::ioctl(pipe, FIONREAD, &contents.bytes);
  std::string& start = contents.start;
  ssize_t size = ::recv(pipe, start.data(), start.size(), MSG_PEEK | MSG_DONTWAIT);
  if (std::array<int, 2> ends{}; size < 0 && ::pipe2(ends.data(), O_CLOEXEC) == 0) {
    const Descriptor copy(ends[0]);
    const Descriptor writer(ends[1]);
    if (::tee(pipe, writer.number(), start.size(), SPLICE_F_NONBLOCK) > 0)
      size = ::read(copy.number(), start.data(), start.size());
  }
  start.resize(std::max<ssize_t>(size, 0));
  return contents;
}

void RepeatedInput::restore() {
  if (file_offset_ >= 0) ::lseek(STDIN_FILENO, file_offset_, SEEK_SET);
  for (const auto& [pipe, before] : pipes_) {
    const PipeContents now = peek(pipe);
    const bool may_be_drained = now.has_ended && !before.has_ended && now.bytes == 0;
    if (!may_be_drained && now.bytes >= before.bytes && now.start.starts_with(before.start))
      continue;
    throw InputConsumed(
        may_be_drained && before.bytes == 0
            ? "the input pipe closed during the runs, so perhaps one run read what was piped in"
            : "one run read what was piped in, so the others would measure no work",
        "put the input in a file, which < rewinds for each run, or the pipe in the command, as in "
        "sh -c 'producer | command'; if it needs no input, add </dev/null");
  }
}

}  // namespace hiwater

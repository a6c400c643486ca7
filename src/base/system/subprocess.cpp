#include "base/system/subprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "base/files/descriptor.hpp"

namespace hiwater {
namespace {

/// False at the end of the stream.
bool read_some(int descriptor, std::string& text) {
  std::array<char, 16384> block;
  const ssize_t count = ::read(descriptor, block.data(), block.size());
  if (count > 0) text.append(block.data(), count);
  return count > 0 || (count < 0 && errno == EINTR);
}

/// Reads both pipes together, or a full pipe would block the child. Does not wait for EOF on
/// standard error, which a daemon started by the child may keep open.
ProgramOutput read_streams(const Descriptor& out, const Descriptor& err) {
  ProgramOutput output;
  std::array<pollfd, 2> sources{{{out.number(), POLLIN, 0}, {err.number(), POLLIN, 0}}};
  for (;;) {
    const int ready = ::poll(sources.data(), sources.size(), sources[0].fd < 0 ? 0 : -1);
    if (ready < 0 && errno == EINTR) continue;
    if (ready <= 0) return output;
    if (sources[0].revents != 0 && !read_some(out.number(), output.out)) sources[0].fd = -1;
    if (sources[1].revents != 0 && !read_some(err.number(), output.err)) sources[1].fd = -1;
  }
}

}  // namespace

std::vector<char*> exec_array(const std::vector<std::string>& arguments) {
  std::vector<char*> array;
  array.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) {
    array.push_back(const_cast<char*>(argument.c_str()));
  }
  array.push_back(nullptr);
  return array;
}

ProgramOutput output_of(const std::vector<std::string>& arguments) {
  const auto failed = [&](int code) {
    return ProgramOutput{.err = "cannot run " + arguments.front() + ": " +
                                std::generic_category().message(code)};
  };
  std::array<Descriptor, 2> readers;
  std::array<Descriptor, 2> writers;
  for (std::size_t stream = 0; stream < readers.size(); ++stream) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) return failed(errno);
    readers[stream] = Descriptor(ends[0]);
    writers[stream] = Descriptor(ends[1]);
  }

  posix_spawn_file_actions_t streams;
  ::posix_spawn_file_actions_init(&streams);
  ::posix_spawn_file_actions_adddup2(&streams, writers[0].number(), STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&streams, writers[1].number(), STDERR_FILENO);
  ::posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  const std::vector<char*> argv = exec_array(arguments);
  pid_t child = 0;
  // Clear the signal mask, so that Ctrl-C reaches the child even if this thread blocks SIGINT.
  posix_spawnattr_t signals;
  sigset_t none;
  ::sigemptyset(&none);
  ::posix_spawnattr_init(&signals);
  ::posix_spawnattr_setsigmask(&signals, &none);
  ::posix_spawnattr_setflags(&signals, POSIX_SPAWN_SETSIGMASK);
  const int failure = ::posix_spawnp(&child, argv[0], &streams, &signals, argv.data(), environ);
  ::posix_spawnattr_destroy(&signals);
  ::posix_spawn_file_actions_destroy(&streams);
  if (failure != 0) return failed(failure);
  writers = {};

  ProgramOutput output = read_streams(readers[0], readers[1]);
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (WIFEXITED(status)) {
    output.exit_status = WEXITSTATUS(status);
  } else {
    output.err = arguments.front() + " was killed by signal " + std::to_string(WTERMSIG(status));
  }
  return output;
}

}  // namespace hiwater

#include "base/subprocess.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>

#include "base/descriptor.hpp"

namespace hiwater {

std::vector<char*> exec_array(const std::vector<std::string>& arguments) {
  std::vector<char*> array;
  array.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) {
    array.push_back(const_cast<char*>(argument.c_str()));
  }
  array.push_back(nullptr);
  return array;
}

std::optional<std::string> output_of(const std::vector<std::string>& arguments) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);

  posix_spawn_file_actions_t streams;
  ::posix_spawn_file_actions_init(&streams);
  ::posix_spawn_file_actions_adddup2(&streams, writer.number(), STDOUT_FILENO);
  ::posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  const std::vector<char*> argv = exec_array(arguments);
  pid_t child = 0;
  const int failure = ::posix_spawnp(&child, argv[0], &streams, nullptr, argv.data(), environ);
  ::posix_spawn_file_actions_destroy(&streams);
  if (failure != 0) return std::nullopt;

  writer = Descriptor();
  std::string output;
  std::array<char, 16384> block;
  for (ssize_t count = 0; (count = ::read(reader.number(), block.data(), block.size())) != 0;) {
    if (count > 0) output.append(block.data(), count);
    if (count < 0 && errno != EINTR) break;
  }
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0 ? std::optional(output) : std::nullopt;
}

}  // namespace hiwater

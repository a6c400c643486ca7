#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/ticker.hpp"
#include "cli/args/help.hpp"
#include "cli/args/output.hpp"
#include "cli/command.hpp"

namespace hiwater {
namespace {

/// Keeps our own files out of the places of streams that were closed. The stand-ins close on exec,
/// so a measured command finds the streams as we did.
void occupy_closed_streams() {
  for (int stream = 0; stream < 3; ++stream) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

int dispatch(std::vector<std::string> words) {
  const std::vector<Command> commands = all_commands();
  if (words.empty()) {
    tell(help_for(commands));
    return exit_status::bad_input;
  }
  if (words[0] == "help" && words.size() > 1) words = {words[1], "--help"};
  if (words[0] == "--version" || words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    print(words[0] == "--version" ? "hiwater " HIWATER_VERSION "\n" : help_for(commands));
    return exit_status::fine;
  }
  for (const Command& command : commands) {
    if (words.size() < 2 || command.name != words[0] + " " + words[1]) continue;
    words.erase(words.begin());
    words[0] = command.name;
  }
  for (const Command& command : commands) {
    if (words[0] != command.name) continue;

    const Arguments arguments(fmt::format("hiwater {}", command.name), command.options,
                              command.operands, {words.begin() + 1, words.end()});
    if (!arguments.has("help")) return command.run(arguments);
    print(help_for(command));
    return exit_status::fine;
  }
  throw Error(fmt::format("unknown command '{}'", words[0]),
              "see `hiwater --help`; to measure a program, use `hiwater run -- PROGRAM`");
}

}  // namespace
}  // namespace hiwater

int main(int argc, char** argv) {
  using namespace hiwater;
  int status = exit_status::bad_input;
  try {
    occupy_closed_streams();
    status = dispatch({argv + 1, argv + argc});
  } catch (const Error& error) {
    tell(error);
  } catch (const std::exception& error) {
    tell(Error(error.what()));
    status = exit_status::could_not_tell;
  }
  if (Ticker::any_stuck()) ::_exit(status);
  return status;
}

#include <fcntl.h>
#include <fmt/format.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <utility>

#include "base/secrets/redaction.hpp"
#include "base/system/ticker.hpp"
#include "base/text/units.hpp"
#include "cli/args/file_guard.hpp"
#include "cli/args/help.hpp"
#include "cli/args/vocabulary.hpp"
#include "cli/command.hpp"

namespace hiwater {
namespace {

/// Opens /dev/null on closed standard streams, so that our own files do not get descriptors 0 to 2.
/// The placeholders close on exec, so a measured command still finds those streams closed.
void occupy_closed_streams() {
  for (int stream = 0; stream < 3; ++stream) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

/// Makes a write past `ulimit -f` fail with EFBIG instead of killing hiwater. It installs an empty
/// handler because a measured command would inherit SIG_IGN.
void survive_file_size_limit() {
  if (std::signal(SIGXFSZ, [](int) {}) == SIG_IGN) std::signal(SIGXFSZ, SIG_IGN);
}

/// Calls `function`, which must not return. If `ulimit -s` is under 2 MiB, it and later threads get
/// 8 MiB stacks, since reading debug information alone takes hundreds of KiB. The limit itself is
/// not raised, because the measured command must inherit it unchanged.
void call_with_ample_stack(void (*function)()) {
  constexpr std::size_t ample_bytes = 8 * mib;
  rlimit limit{};
  if (::getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur >= ample_bytes / 4)
    return function();

  pthread_attr_t thread_defaults;
  ::pthread_attr_init(&thread_defaults);
  ::pthread_attr_setstacksize(&thread_defaults, ample_bytes);
  ::pthread_setattr_default_np(&thread_defaults);

  void* stack = ::mmap(nullptr, ample_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) return function();
  ucontext_t context;
  ::getcontext(&context);
  context.uc_stack = {.ss_sp = stack, .ss_size = ample_bytes};
  context.uc_link = nullptr;
  ::makecontext(&context, function, 0);
  ::setcontext(&context);
}

std::string overview_of(const std::vector<Command>& commands) {
  std::string list;
  std::string_view question;
  for (const Command& command : commands) {
    if (std::exchange(question, command.question) != command.question)
      list += fmt::format("\n{}\n", question);
    list += fmt::format("  {:13}  {}\n", command.name, command.summary);
  }
  return fmt::format(
      "hiwater: time, peak memory and leaks of GPU and CPU code\n\n"
      "usage: hiwater COMMAND [OPTION]…\n{}\n"
      "`hiwater COMMAND --help` lists a command's options, and `hiwater --version` the version.\n",
      list);
}

std::string help_of(const Command& command) {
  return fmt::format("hiwater {0}: {1}\n\nusage: hiwater {0} {2}\n\n{3}", command.name,
                     command.summary, command.usage, help_for(command.options));
}

int dispatch(std::vector<std::string> words) {
  const std::vector<Command> commands = all_commands();
  if (words.empty()) {
    print_stderr(overview_of(commands));
    return exit_status::bad_input;
  }
  const bool wants_command_help = words[0] == "help" && words.size() > 1;
  if (wants_command_help) words.erase(words.begin());
  if (words[0] == "--version" || words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    print(words[0] == "--version" ? "hiwater " HIWATER_VERSION "\n" : overview_of(commands));
    return exit_status::fine;
  }
  for (const Command& command : commands) {
    // Join a two-word command name, such as "leaks start".
    if (words.size() < 2 || command.name != words[0] + " " + words[1]) continue;
    words.erase(words.begin());
    words[0] = command.name;
  }
  if (wants_command_help) words = {words[0], "--help"};
  for (const Command& command : commands) {
    if (words[0] != command.name) continue;

    const Arguments arguments(fmt::format("hiwater {}", command.name), command.options,
                              command.operands, {words.begin() + 1, words.end()});
    if (arguments.has(help_option)) {
      print(help_of(command));
      return exit_status::fine;
    }
    refuse_to_overwrite(arguments, command.options, command.operands);
    return command.run(arguments);
  }
  throw Error(fmt::format("unknown command '{}'", words[0]),
              "see `hiwater --help`; to measure a program, use `hiwater run -- PROGRAM`");
}

[[noreturn]] void run_and_exit(std::vector<std::string> words) {
  int status = exit_status::bad_input;
  try {
    use_vocabulary(command_line_vocabulary);
    occupy_closed_streams();
    survive_file_size_limit();
    remember_secrets_in(words);
    status = dispatch(std::move(words));
  } catch (const Error& error) {
    print_stderr(error);
  } catch (const std::bad_alloc&) {
    print_stderr(
        Error("hiwater itself ran out of memory", "give it less at a time, or raise its limit"));
    status = exit_status::own_failure;
  } catch (const std::exception& error) {
    print_stderr(Error(fmt::format("hiwater itself failed: {}", error.what()),
                       "this is a bug; please report it, with the command"));
    status = exit_status::own_failure;
  }
  // Skip the exit handlers if a thread is stuck in a driver, whose handler could hang too.
  if (Ticker::any_stuck()) ::_exit(status);
  std::exit(status);
}

}  // namespace
}  // namespace hiwater

int main(int argc, char** argv) {
  static std::vector<std::string> words(argv + 1, argv + argc);
  hiwater::call_with_ample_stack([] { hiwater::run_and_exit(std::move(words)); });
}

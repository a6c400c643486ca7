#include "launch/launcher.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <cstring>

#include "base/files/read_file.hpp"
#include "hiwater/error.hpp"
#include "phases/phase_table.hpp"

namespace hiwater {
namespace {

using RequestKind = KeeperRequest::Kind;

Error cannot_launch() {
  return Error(fmt::format("cannot start a process: {}", system_message()),
               "check `ulimit -u` and `ulimit -n`");
}

/// If `pkill -f hiwater` matched a keeper, the keeper would mistake the signal for one sent to the
/// whole process group, and not relay it.
void rename_this_process(const char* name) {
  ::prctl(PR_SET_NAME, name);
  if (const auto arguments = read_file("/proc/self/cmdline"); arguments && !arguments->empty()) {
    std::strncpy(program_invocation_name, name, arguments->size() - 1);
  }
}

/// The fork server's main loop: forks a keeper for each request.
[[noreturn]] void run_fork_server(const SignalSetup& original, const Channel& launcher) {
  rename_this_process(phases::keeper_name);
  while (const auto request = launcher.receive<KeeperRequest>()) {
    if (request->kind != RequestKind::new_keeper) continue;
    const auto command = launcher.receive_text(request->length);
    if (!command) break;
    const pid_t keeper = ::fork();
    if (keeper == 0) {
      run_keeper(deserialize_command(*command), original, launcher);
      ::_exit(0);
    }
    int status = 0;
    if (keeper < 0 || ::waitpid(keeper, &status, 0) < 0 || status != 0) break;
  }
  ::_exit(0);
}

bool is_ignored(int signal) {
  struct sigaction action {};
  return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace

void die_if_ctrl_c(const Interruption& interruption) {
  if (interruption.signal != SIGINT || !interruption.from_terminal) return;
  sigset_t interrupt;
  ::sigemptyset(&interrupt);
  ::sigaddset(&interrupt, SIGINT);
  ::pthread_sigmask(SIG_UNBLOCK, &interrupt, nullptr);
  std::raise(SIGINT);
}

Launcher::Launcher(std::size_t lanes) {
  const sigset_t relayed = relayed_signals();
  sigset_t blocked = relayed;
  // A closed pipe or a file at its size limit must fail only that output, and not kill hiwater.
  for (const int signal : {SIGCHLD, SIGPIPE, SIGXFSZ}) ::sigaddset(&blocked, signal);
  ::pthread_sigmask(SIG_BLOCK, &blocked, &original_.mask);
  original_.sigchld_ignored = std::signal(SIGCHLD, SIG_DFL) == SIG_IGN;

  while (lanes_.size() < lanes) add_lane();
  signals_ = Descriptor(::signalfd(-1, &relayed, SFD_CLOEXEC | SFD_NONBLOCK));
}

void Launcher::add_lane() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw cannot_launch();
  lanes_.push_back({Channel(Descriptor(ends[0]))});
  const Channel launcher{Descriptor(ends[1])};
  const pid_t fork_server = lanes_.back().fork_server = ::fork();
  if (fork_server < 0) throw cannot_launch();
  if (fork_server > 0) return;
  lanes_.clear();
  run_fork_server(original_, launcher);
}

Launcher::~Launcher() {
  for (Lane& lane : lanes_) lane.keeper = Channel();
  for (const Lane& lane : lanes_) ::waitpid(lane.fork_server, nullptr, 0);
}

template <class Message>
Message Launcher::Lane::receive() const {
  if (const auto message = keeper.receive<Message>()) return *message;
  throw Error("lost the process that looks after the command: it was killed, or could not fork",
              "the command may still be running");
}

pid_t Launcher::new_keeper(std::size_t lane, const CommandLine& command) {
  Lane& target = lanes_.at(lane);
  if (std::exchange(target.has_keeper, true)) target.keeper.send(KeeperRequest{RequestKind::leave});
  const std::string text = serialize_command(command);
  target.keeper.send(KeeperRequest{.kind = RequestKind::new_keeper, .length = text.size()});
  target.keeper.send_text(text);
  target.stop_on_interrupt = command.stop_on_interrupt;
  return target.receive<pid_t>();
}

CommandStart Launcher::start(std::size_t lane, std::optional<int> core) {
  Lane& target = lanes_.at(lane);
  target.keeper.send(KeeperRequest{.kind = RequestKind::start, .core = core});
  target.is_running = true;
  return target.receive<CommandStart>();
}

void Launcher::kill(std::size_t lane) const {
  lanes_.at(lane).keeper.send(KeeperRequest{RequestKind::stop, SIGKILL});
}

std::pair<std::size_t, CommandEnd> Launcher::wait() {
  std::vector<pollfd> sources(lanes_.size() + 1, {signals_.number(), POLLIN, 0});
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane)
    sources[lane].fd = lanes_[lane].is_running ? lanes_[lane].keeper.descriptor() : -1;
  for (;;) {
    ::poll(sources.data(), sources.size(), -1);
    read_signals(true);
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      if (sources[lane].revents == 0) continue;
      lanes_[lane].is_running = false;
      return {lane, lanes_[lane].receive<CommandEnd>()};
    }
  }
}

void Launcher::read_signals(bool relay) {
  signalfd_siginfo info{};
  while (::read(signals_.number(), &info, sizeof info) == sizeof info) {
    const auto signal = static_cast<int>(info.ssi_signo);
    for (const Lane& lane : lanes_) {
      if (relay && lane.is_running)
        lane.keeper.send(
            KeeperRequest{RequestKind::relay, signal, static_cast<pid_t>(info.ssi_pid)});
    }
    if (signal != SIGUSR1 && signal != SIGUSR2 && !is_ignored(signal)) {
      interruption_ = Interruption{signal, info.ssi_code == SI_KERNEL};
      for (const Lane& lane : lanes_) {
        if (lane.stop_on_interrupt) lane.keeper.send(KeeperRequest{RequestKind::stop, SIGTERM});
      }
    }
  }
}

std::optional<Interruption> Launcher::interruption() {
  read_signals(false);
  return interruption_;
}

}  // namespace hiwater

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

using Order = KeeperOrder::Kind;

Error cannot_launch() {
  return Error(fmt::format("cannot start a process: {}", system_message()),
               "check `ulimit -u` and `ulimit -n`");
}

/// Were a keeper to match `pkill -f hiwater`, it would take that signal for one sent to the group.
void rename_this_process(const char* name) {
  ::prctl(PR_SET_NAME, name);
  if (const auto arguments = read_file("/proc/self/cmdline"); arguments && !arguments->empty()) {
    std::strncpy(program_invocation_name, name, arguments->size() - 1);
  }
}

/// The life of the early copy: it forks a keeper whenever it is asked to.
[[noreturn]] void breed_keepers(const SignalSetup& original, const Channel& observer) {
  rename_this_process(phases::keeper_name);
  while (const auto order = observer.receive<KeeperOrder>()) {
    if (order->kind != Order::new_keeper) continue;
    const auto command = observer.receive_text(order->length);
    if (!command) break;
    const pid_t keeper = ::fork();
    if (keeper == 0) {
      keep_one_run(unpacked(*command), original, observer);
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
  // A reader that closes a pipe, or a file at its size limit, costs that output and not the run.
  for (const int signal : {SIGCHLD, SIGPIPE, SIGXFSZ}) ::sigaddset(&blocked, signal);
  ::pthread_sigmask(SIG_BLOCK, &blocked, &original_.mask);
  original_.children_ignored = std::signal(SIGCHLD, SIG_DFL) == SIG_IGN;

  while (lanes_.size() < lanes) add_lane();
  signals_ = Descriptor(::signalfd(-1, &relayed, SFD_CLOEXEC | SFD_NONBLOCK));
}

void Launcher::add_lane() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw cannot_launch();
  lanes_.push_back({Channel(Descriptor(ends[0]))});
  const Channel observer{Descriptor(ends[1])};
  const pid_t nursery = lanes_.back().nursery = ::fork();
  if (nursery < 0) throw cannot_launch();
  if (nursery > 0) return;
  lanes_.clear();
  breed_keepers(original_, observer);
}

Launcher::~Launcher() {
  for (Lane& lane : lanes_) lane.keeper = Channel();
  for (const Lane& lane : lanes_) ::waitpid(lane.nursery, nullptr, 0);
}

template <class Message>
Message Launcher::Lane::receive() const {
  if (const auto message = keeper.receive<Message>()) return *message;
  throw Error("lost the process that looks after the command: it was killed, or could not fork",
              "the command may still be running");
}

pid_t Launcher::new_keeper(std::size_t lane, const CommandLine& command) {
  Lane& own = lanes_.at(lane);
  if (std::exchange(own.has_keeper, true)) own.keeper.send(KeeperOrder{Order::leave});
  const std::string text = packed(command);
  own.keeper.send(KeeperOrder{.kind = Order::new_keeper, .length = text.size()});
  own.keeper.send_text(text);
  own.ends_with_us = command.ends_with_us;
  return own.receive<pid_t>();
}

CommandStart Launcher::start(std::size_t lane, std::optional<int> core) {
  Lane& own = lanes_.at(lane);
  own.keeper.send(KeeperOrder{.kind = Order::start, .core = core});
  own.is_running = true;
  return own.receive<CommandStart>();
}

void Launcher::kill(std::size_t lane) const {
  lanes_.at(lane).keeper.send(KeeperOrder{Order::stop, SIGKILL});
}

std::pair<std::size_t, CommandEnd> Launcher::wait() {
  std::vector<pollfd> sources(lanes_.size() + 1, {signals_.number(), POLLIN, 0});
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane)
    sources[lane].fd = lanes_[lane].is_running ? lanes_[lane].keeper.descriptor() : -1;
  for (;;) {
    ::poll(sources.data(), sources.size(), -1);
    take_signals(true);
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      if (sources[lane].revents == 0) continue;
      lanes_[lane].is_running = false;
      return {lane, lanes_[lane].receive<CommandEnd>()};
    }
  }
}

void Launcher::take_signals(bool relay) {
  signalfd_siginfo info{};
  while (::read(signals_.number(), &info, sizeof info) == sizeof info) {
    const auto signal = static_cast<int>(info.ssi_signo);
    for (const Lane& lane : lanes_) {
      if (relay && lane.is_running)
        lane.keeper.send(KeeperOrder{Order::relay, signal, static_cast<pid_t>(info.ssi_pid)});
    }
    if (signal != SIGUSR1 && signal != SIGUSR2 && !is_ignored(signal)) {
      interruption_ = Interruption{signal, info.ssi_code == SI_KERNEL};
      for (const Lane& lane : lanes_) {
        if (lane.ends_with_us) lane.keeper.send(KeeperOrder{Order::stop, SIGTERM});
      }
    }
  }
}

std::optional<Interruption> Launcher::interruption() {
  take_signals(false);
  return interruption_;
}

}  // namespace hiwater

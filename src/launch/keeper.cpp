#include "launch/keeper.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/system/clock.hpp"
#include "base/system/subprocess.hpp"
#include "launch/signal_relay.hpp"
#include "phases/phase_table.hpp"
#include "probe/host/proc_view.hpp"
#include "probe/host/process_tree.hpp"

namespace hiwater {
namespace {

constexpr double never = 1e18;
// Helpers such as Python's resource tracker exit just after their parent, so wait for them briefly.
constexpr double straggler_wait_seconds = 0.5;
constexpr double seconds_from_term_to_kill = 1;
// A process that is stuck in a driver, or that belongs to another user, does not die.
constexpr double kill_timeout_seconds = 5;

/// Uses vfork, because copying even our few page tables would count as the command's time.
[[gnu::noinline]] CommandStart start_command(char* const* argv, const SignalSetup& original,
                                             const cpu_set_t* cores) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return {0, monotonic_seconds(), errno};
  const double start_seconds = monotonic_seconds();
  // NOLINTNEXTLINE(bugprone-unsafe-functions): posix_spawn cannot have a signal ignored.
  const pid_t pid = ::vfork();
  if (pid == 0) {
    if (original.sigchld_ignored) std::signal(SIGCHLD, SIG_IGN);
    ::sigprocmask(SIG_SETMASK, &original.mask, nullptr);
    if (!cores || ::sched_setaffinity(0, sizeof *cores, cores) == 0) ::execvp(argv[0], argv);
    [[maybe_unused]] const ssize_t written = ::write(ends[1], &errno, sizeof(int));
    ::_exit(errno == ENOENT ? 127 : 126);
  }
  CommandStart start{pid, start_seconds, pid < 0 ? errno : 0};
  ::close(ends[1]);
  [[maybe_unused]] const ssize_t received = ::read(ends[0], &start.exec_errno, sizeof(int));
  ::close(ends[0]);
  return start;
}

class Keeper {
 public:
  Keeper(const Channel& launcher, const CommandStart& start, std::optional<double> timeout_seconds)
      : launcher_(launcher),
        start_(start),
        deadline_seconds_(timeout_seconds ? start.monotonic_seconds + *timeout_seconds : never) {
    sigset_t wanted = relayed_signals();
    ::sigaddset(&wanted, SIGCHLD);
    signals_ = Descriptor(::signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK));
  }

  CommandEnd wait() {
    while (!is_over()) {
      std::array<pollfd, 2> sources{{{signals_.number(), POLLIN, 0},
                                     {reads_requests_ ? launcher_.descriptor() : -1, POLLIN, 0}}};
      const double wake = std::min(deadline_seconds_, relay_.next_due_seconds().value_or(never));
      const timespec timeout = to_timespec(wake - monotonic_seconds());
      ::ppoll(sources.data(), sources.size(), &timeout, nullptr);
      read_signals();
      reap();
      if (sources[1].revents != 0) handle_request();
      for (const int signal : relay_.take_due(monotonic_seconds())) {
        if (!ended_) ::kill(start_.pid, signal);
      }
      const bool may_be_due = !ended_ || end_.timed_out;
      if (may_be_due && !is_over() && monotonic_seconds() >= deadline_seconds_) terminate_tree();
    }
    end_.has_survivors = !childless_;
    return end_;
  }

  /// Terminates whatever the command left running, after the command itself has ended.
  void stop_survivors(int signal) {
    reads_requests_ = false;
    stop(signal);
    wait();
  }

 private:
  void stop(int signal) {
    if (end_.timed_out || childless_) return;
    end_.was_stopped = true;
    terminate_tree();
    if (signal == SIGKILL) terminate_tree();
  }

  bool is_over() const {
    const bool has_waited = !end_.timed_out && monotonic_seconds() >= deadline_seconds_;
    return gave_up_ || (ended_ && (childless_ || has_waited));
  }

  void read_signals() {
    signalfd_siginfo info{};
    while (::read(signals_.number(), &info, sizeof info) == sizeof info) {
      // A signal to our process group does not reach a command that has left the group.
      if (info.ssi_signo == SIGCHLD || ::getpgid(start_.pid) != ::getpgrp()) continue;
      relay_.reached_keeper({int(info.ssi_signo), pid_t(info.ssi_pid), monotonic_seconds()});
    }
  }

  /// If hiwater dies, the command keeps running, and its timeout still applies.
  void handle_request() {
    const auto request = launcher_.receive<KeeperRequest>();
    reads_requests_ = request.has_value();
    if (!request) return;
    if (request->kind == KeeperRequest::Kind::relay) {
      relay_.reached_hiwater({request->signal, request->sender, monotonic_seconds()});
    } else {
      stop(request->signal);
    }
  }

  /// The command may have lowered its own rlimits, which can be read until it is reaped.
  void record_rlimits() {
    for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
      rlimit limit{};
      if (::prlimit(start_.pid, resource, nullptr, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        continue;
      (resource == RLIMIT_AS ? end_.address_space_limit : end_.data_limit) =
          static_cast<Bytes>(limit.rlim_cur);
    }
  }

  void reap() {
    if (!ended_) record_rlimits();
    int status = 0;
    rusage usage{};
    pid_t pid = 0;
    while ((pid = ::wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0) {
      if (pid == start_.pid) {
        end_.wall_seconds = monotonic_seconds() - start_.monotonic_seconds;
        end_.wait_status = status;
        ended_ = true;
        if (!end_.timed_out) deadline_seconds_ = monotonic_seconds() + straggler_wait_seconds;
      }
      if (ended_ && pid != start_.pid && !end_.timed_out)
        end_.straggling_seconds =
            monotonic_seconds() - start_.monotonic_seconds - end_.wall_seconds;
      end_.reaped_cpu_seconds += seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
      end_.largest_process_bytes = std::max(end_.largest_process_bytes, usage.ru_maxrss * kib);
    }
    childless_ = pid < 0 && errno == ECHILD;
  }

  /// The first call sends SIGTERM. Later calls send SIGKILL, repeatedly, as dying processes may
  /// fork.
  void terminate_tree() {
    const double now = monotonic_seconds();
    const bool is_first_call = !std::exchange(end_.timed_out, true);
    std::set<pid_t> tree;
    if (!ended_) tree.insert(start_.pid);
    for (const pid_t in_proc : descendants_of(own_pid_in_proc())) {
      if (const auto pid = pid_for_signals(in_proc)) tree.insert(*pid);
    }
    for (const pid_t pid : tree) {
      ::kill(pid, is_first_call ? SIGTERM : SIGKILL);
      if (is_first_call) ::kill(pid, SIGCONT);
    }
    if (is_first_call) give_up_seconds_ = now + seconds_from_term_to_kill + kill_timeout_seconds;
    deadline_seconds_ = now + (is_first_call ? seconds_from_term_to_kill : 0.01);
    gave_up_ = now > give_up_seconds_;
    if (!ended_) end_.wall_seconds = now - start_.monotonic_seconds;
  }

  const Channel& launcher_;
  CommandStart start_;
  double deadline_seconds_;
  double give_up_seconds_ = never;
  Descriptor signals_;
  SignalRelay relay_;
  CommandEnd end_;
  bool reads_requests_ = true;
  bool ended_ = false;
  bool childless_ = false;
  bool gave_up_ = false;
};

void redirect(int stream, const std::string& path) {
  const Descriptor file(path.empty()
                            ? ::open("/dev/null", O_RDWR)
                            : ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600));
  ::dup2(file.number(), stream);
}

/// If standard input is a file, this opens it again, so that commands which run at the same time
/// do not share an offset.
void reopen_stdin() {
  const off_t offset = ::lseek(STDIN_FILENO, 0, SEEK_CUR);
  if (offset < 0) return;
  const Descriptor file(::open("/proc/self/fd/0", O_RDONLY));
  if (::lseek(file.number(), offset, SEEK_SET) == offset) ::dup2(file.number(), STDIN_FILENO);
}

void redirect_streams(const CommandLine& command) {
  // Nobody would know that a command with no output waits for the terminal.
  if (command.inherits_stdin && ::isatty(STDIN_FILENO) == 0) {
    reopen_stdin();
  } else {
    redirect(STDIN_FILENO, {});
  }
  redirect(STDOUT_FILENO, command.out_path);
  redirect(STDERR_FILENO, command.err_path);
}

/// Returns false, with `errno` set, on failure.
bool enter_folder(const std::string& folder) {
  return folder.empty() ||
         (::chdir(folder.c_str()) == 0 && ::setenv("PWD", folder.c_str(), 1) == 0);
}

}  // namespace

sigset_t relayed_signals() {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2})
    ::sigaddset(&set, signal);
  return set;
}

void run_keeper(const CommandLine& command, const SignalSetup& original, const Channel& launcher) {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const std::vector<char*> argv = exec_array(command.arguments);
  for (const std::string& setting : command.environment)
    ::putenv(const_cast<char*>(setting.c_str()));
  if (command.is_silent) redirect_streams(command);
  phases::create_phase_table();
  launcher.send(own_pid_in_proc());
  auto request = launcher.receive<KeeperRequest>();
  if (!request || request->kind != KeeperRequest::Kind::start) return;
  cpu_set_t cores{};
  if (request->core) CPU_SET(*request->core, &cores);

  // Discard the signals that came before the command existed, as they cannot have reached it.
  const sigset_t relayed = relayed_signals();
  const timespec no_wait{};
  while (::sigtimedwait(&relayed, nullptr, &no_wait) > 0) continue;

  const CommandStart start =
      enter_folder(command.folder)
          ? start_command(argv.data(), original, request->core ? &cores : nullptr)
          : CommandStart{0, monotonic_seconds(), errno};
  launcher.send(start);
  Keeper keeper(launcher, start, command.timeout_seconds);
  launcher.send(start.pid > 0 ? keeper.wait() : CommandEnd{.wait_status = W_EXITCODE(125, 0)});
  // Stay alive until hiwater has taken its last sample, so that survivors remain in the tree.
  while ((request = launcher.receive<KeeperRequest>()) &&
         request->kind != KeeperRequest::Kind::leave) {
    if (request->kind == KeeperRequest::Kind::stop && start.pid > 0)
      keeper.stop_survivors(request->signal);
  }
}

}  // namespace hiwater

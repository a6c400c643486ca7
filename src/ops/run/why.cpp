#include "ops/run/why.hpp"

#include <mutex>

#include "base/system/clock.hpp"
#include "ops/output_file.hpp"
#include "probe/host/proc_view.hpp"
#include "report/data/profile_exports.hpp"
#include "report/data/trace_events.hpp"
#include "report/html/page.hpp"
#include "trace/host/attachment.hpp"
#include "trace/host/memory_analysis.hpp"

namespace hiwater {

void ProfileOutputs::send(const Record& record) const {
  const Result& result = record.results.at(0);
  if (perfetto) write_output(*perfetto, OutputKind::trace_events, trace_events_of(result));
  const Profile* host = result.why.find(profile::host);
  if (!host && !result.allocations) return;
  const char* title = find_metric(result.metrics, metric::host_leaked) ? "Memory leaks"
                      : host                                           ? "Why this much memory"
                                                                       : "GPU leaks";
  if (page) write_output(*page, OutputKind::page, html_report({title, "", {}, {}, {}, {record}}));
  if (folded && host) write_output(*folded, OutputKind::folded_stacks, folded_stacks(*host));
  if (pprof) write_output(*pprof, OutputKind::pprof, pprof_of(result));
}

/// Per-process state. The injected library is never unloaded and keeps writing to its trace folder,
/// so every profile of a process reuses the same library and folder.
struct OwnProfile::SharedState {
  pid_t pid = ::getpid();
  TraceFolder folder;
  ControlFile control{folder};
  HostMemoryAnalysis analysis{folder, control};
  Attachment attachment{folder};
  std::atomic<bool> is_in_use = false;

  static SharedState& acquire() {
    struct ExitCleanup {
      SharedState* state = nullptr;
      // At exit, remove only the folder: other threads may still use the remaining state. A forked
      // child must not remove its parent's folder.
      ~ExitCleanup() {
        if (state && state->pid == ::getpid()) state->folder.remove();
      }
    };
    static ExitCleanup cleanup;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    if (!cleanup.state || cleanup.state->pid != ::getpid()) cleanup.state = new SharedState;
    if (cleanup.state->is_in_use.exchange(true))
      throw Error("this process is being profiled already", "end the other profile first");
    return *cleanup.state;
  }
};

struct OwnProfile::Session {
  SharedState& state = SharedState::acquire();
  std::optional<HostObserver> observer;
  // Hooks newly loaded modules. It needs its own thread, because it waits for the dynamic loader's
  // lock, whose holder may be waiting for the observer to take a snapshot.
  std::optional<Ticker> patcher;

  bool is_inherited() const { return state.pid != ::getpid(); }
};

OwnProfile::OwnProfile() : session_(new Session) {
  Attachment& attachment = session_->state.attachment;
  HostMemoryAnalysis& analysis = session_->state.analysis;
  analysis.prepare();
  attachment.open();
  HostSampler sampler(own_pid_in_proc(), HostSampler::Root::counted);
  sampler.tick(0);
  analysis.observe_self(sampler.ledger().tree_memory(),
                        [&attachment] { attachment.exempt_this_thread(); });
  session_->observer.emplace(std::move(sampler), monotonic_seconds(), nullptr,
                             std::vector<HostListener*>{&analysis});
  attachment.hook_new_modules();
  session_->patcher.emplace([&attachment](bool) {
    attachment.exempt_this_thread();
    attachment.hook_new_modules();
    return 0.005;
  });
}

void OwnProfile::stop() {
  if (session_->is_inherited() || !session_->patcher) return;
  session_->observer.reset();
  session_->patcher.reset();
  session_->state.attachment.stop();
}

void OwnProfile::explain(Result& result) {
  stop();
  if (session_->is_inherited()) return;
  mark_as_profiled(result);
  StackReader stacks(session_->state.folder.path());
  session_->state.analysis.report(result, stacks);
}

OwnProfile::~OwnProfile() {
  stop();
  if (!session_->is_inherited()) {
    session_->state.analysis.forget_run();
    session_->state.is_in_use = false;
    return;
  }
  // A forked child lacks the session's threads, so the session is leaked instead of destroyed.
  [[maybe_unused]] static const Session* volatile abandoned = nullptr;
  abandoned = session_.release();
}

}  // namespace hiwater

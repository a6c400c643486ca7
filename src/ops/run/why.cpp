#include "ops/run/why.hpp"

#include <mutex>

#include "base/system/clock.hpp"
#include "ops/output_file.hpp"
#include "probe/host/proc_view.hpp"
#include "report/data/profile_exports.hpp"
#include "report/data/trace_events.hpp"
#include "report/html/page.hpp"
#include "trace/host/attachment.hpp"
#include "trace/host/profiler.hpp"

namespace hiwater {

void ProfileOutlets::require_writable() const {
  if (page) require_replaceable(*page, OutputKind::page);
  if (folded) require_replaceable(*folded, OutputKind::folded_stacks);
  if (pprof) require_replaceable(*pprof, OutputKind::pprof);
  if (perfetto) require_replaceable(*perfetto, OutputKind::trace_events);
}

void ProfileOutlets::send(const Record& record) const {
  if (perfetto)
    write_output(*perfetto, OutputKind::trace_events, trace_events_of(record.results.at(0)));
  const Profile* host = record.results.at(0).why.find(profile::host);
  if (!host) return;
  if (page)
    write_output(*page, OutputKind::page,
                 html_report({"Why this much memory", "", {}, {}, {}, {record}}));
  if (folded) write_output(*folded, OutputKind::folded_stacks, folded_stacks(*host));
  if (pprof) write_output(*pprof, OutputKind::pprof, pprof_of(record.results.at(0).why));
}

/// The library stays loaded, and writes into its folder, so one of each serves a process for life.
struct OwnProfile::Tools {
  pid_t pid = ::getpid();
  TraceFolder folder;
  HostProfiler profiler{folder};
  Attachment attachment{folder};
  std::atomic<bool> is_in_use = false;

  static Tools& take() {
    struct Keeper {
      Tools* tools = nullptr;
      // Threads may still be using the rest. A fork leaves its parent's alone.
      ~Keeper() {
        if (tools && tools->pid == ::getpid()) tools->folder.remove();
      }
    };
    static Keeper kept;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    if (!kept.tools || kept.tools->pid != ::getpid()) kept.tools = new Tools;
    if (kept.tools->is_in_use.exchange(true))
      throw Error("this process is being profiled already", "end the other profile first");
    return *kept.tools;
  }
};

struct OwnProfile::Session {
  Tools& tools = Tools::take();
  std::optional<HostObserver> observer;
  std::optional<Ticker>
      patcher;  // Apart, since it waits for the loader, which may wait for a look.

  bool is_inherited() const { return tools.pid != ::getpid(); }
};

OwnProfile::OwnProfile() : session_(new Session) {
  Attachment& attachment = session_->tools.attachment;
  HostProfiler& profiler = session_->tools.profiler;
  profiler.prepare();
  attachment.open();
  HostSampler sampler(own_pid_in_proc(), HostSampler::Root::counted);
  sampler.tick(0);
  profiler.observe_self(sampler.ledger().tree_memory(),
                        [&attachment] { attachment.exempt_this_thread(); });
  session_->observer.emplace(std::move(sampler), monotonic_seconds(), nullptr,
                             std::vector<HostListener*>{&profiler});
  attachment.catch_up();
  session_->patcher.emplace([&attachment](bool) {
    attachment.exempt_this_thread();
    attachment.catch_up();
    return 0.005;
  });
}

void OwnProfile::stop() {
  if (session_->is_inherited() || !session_->patcher) return;
  session_->observer.reset();
  session_->patcher.reset();
  session_->tools.attachment.stop();
}

void OwnProfile::explain(Result& result) {
  stop();
  if (session_->is_inherited()) return;
  mark_as_profiled(result);
  StackReader stacks(session_->tools.folder.path());
  session_->tools.profiler.explain(result, stacks);
}

OwnProfile::~OwnProfile() {
  stop();
  if (!session_->is_inherited()) {
    session_->tools.is_in_use = false;
    return;
  }
  // Its threads stayed with the parent, so it cannot be destroyed.
  [[maybe_unused]] static const Session* volatile abandoned = nullptr;
  abandoned = session_.release();
}

}  // namespace hiwater

#include "report/out_of_memory.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text/units.hpp"
#include "record/profiles/row_kind.hpp"

namespace hiwater {
namespace {

std::string size_text(double bytes) { return format_quantity(bytes, unit::bytes); }

double bytes_held_of_kind(const OutOfMemory& failure, RowKind kind) {
  double bytes = 0;
  for (const Profile::Row& row : failure.held.rows())
    bytes += is_kind(row.kind, kind) ? row.value : 0;
  return bytes;
}

std::string remedy_for_a_full_device(const Why& why) {
  const OutOfMemory& failure = *why.out_of_memory;
  const Profile* growing = why.find(profile::growing);
  if (growing && std::ranges::any_of(growing->rows(), is_gpu_kind, &Profile::Row::kind))
    return "Look first at the lines that were still growing: something keeps their results.";
  if (const double untraced_bytes = bytes_held_of_kind(failure, RowKind::untraced);
      untraced_bytes > failure.held.total() / 4 && untraced_bytes >= failure.request.total()) {
    return fmt::format(
        "{} is not in this program's allocations: see whether another process is on "
        "the device.",
        size_text(untraced_bytes));
  }
  return "It needs less live memory: a smaller batch, lower precision, or activation "
         "checkpointing.";
}

}  // namespace

std::string headline_of(const OutOfMemory& failure) {
  const Profile::Row& request = failure.request.rows().at(0);
  const std::string phase_text = failure.phase.empty() ? "" : " in " + failure.phase;
  if (failure.outcome == "killed") {
    return fmt::format("Killed for lack of memory{}; the last request was for {}", phase_text,
                       size_text(request.value));
  }
  const bool is_for_a_gpu = failure.memory == "gpu";
  return fmt::format(
      "A request for {}{} failed{}{}{}", size_text(request.value),
      is_for_a_gpu ? " on " + request.label : "", phase_text,
      is_for_a_gpu && failure.seconds ? " after " + format_seconds(*failure.seconds) : "",
      failure.outcome == "survived" ? ", and the program went on" : "");
}

std::string diagnosis_of(const Why& why) {
  const OutOfMemory& failure = *why.out_of_memory;
  const std::string pool_free_text = size_text(bytes_held_of_kind(failure, RowKind::pool_free));
  const std::string device_free_text = size_text(failure.device_free.value_or(0));
  if (failure.cause == oom_cause::too_large)
    return "That is more than the device can give at once. Check the sizes on that line, or split "
           "it.";
  if (failure.cause == oom_cause::fragmented) {
    return fmt::format(
        "The pool was fragmented: it had {} free, but in pieces between live blocks. Free those "
        "blocks sooner or make them first{}.",
        failure.pinned.total() > 0 ? size_text(failure.pinned.total()) : pool_free_text,
        failure.has_expandable_segments
            ? ""
            : "; for PyTorch, set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True");
  }
  if (failure.cause == oom_cause::private_pool) {
    return fmt::format(
        "PyTorch had {} free, but in private pools, such as a CUDA graph's or a MemPool, which "
        "serve "
        "no other request. Delete those that you no longer need, or let graphs share one pool.",
        pool_free_text);
  }
  if (failure.cause == oom_cause::capped) {
    return fmt::format(
        "The device had {} free, so the pool has a limit of its own, such as "
        "set_per_process_memory_fraction. Raise that.",
        device_free_text);
  }
  if (failure.cause != oom_cause::full) return {};
  const std::string free_space_text =
      failure.device_free
          ? fmt::format(": it had {} free, and pools {}", device_free_text, pool_free_text)
          : "";
  return fmt::format("The device was full{}. {}", free_space_text, remedy_for_a_full_device(why));
}

}  // namespace hiwater

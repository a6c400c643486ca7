#include "report/out_of_memory.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text/units.hpp"
#include "record/profiles/row_kind.hpp"

namespace hiwater {
namespace {

std::string size_text(double bytes) { return format_quantity(bytes, unit::bytes); }

double held_as(const OutOfMemory& failure, RowKind kind) {
  double bytes = 0;
  for (const Profile::Row& row : failure.held.rows())
    bytes += is_of(row.kind, kind) ? row.value : 0;
  return bytes;
}

std::string remedy_for_a_full_device(const Why& why) {
  const OutOfMemory& failure = *why.out_of_memory;
  const Profile* growing = why.find(profile::growing);
  if (growing && std::ranges::any_of(growing->rows(), is_on_a_gpu, &Profile::Row::kind))
    return "Look first at the lines that were still growing: something keeps their results.";
  if (const double others = held_as(failure, RowKind::untraced);
      others > failure.held.total() / 4 && others >= failure.request.total()) {
    return fmt::format(
        "{} is not in this program's allocations: see whether another process is on "
        "the device.",
        size_text(others));
  }
  return "It needs less live memory: a smaller batch, lower precision, or activation "
         "checkpointing.";
}

}  // namespace

std::string headline_of(const OutOfMemory& failure) {
  const Profile::Row& request = failure.request.rows().at(0);
  const std::string place = failure.phase.empty() ? "" : " in " + failure.phase;
  if (failure.outcome == "killed") {
    return fmt::format("Killed for lack of memory{}; the last request was for {}", place,
                       size_text(request.value));
  }
  const bool is_for_a_gpu = failure.memory == "gpu";
  return fmt::format(
      "A request for {}{} failed{}{}{}", size_text(request.value),
      is_for_a_gpu ? " on " + request.label : "", place,
      is_for_a_gpu && failure.seconds ? " after " + format_seconds(*failure.seconds) : "",
      failure.outcome == "survived" ? ", and the program went on" : "");
}

std::string diagnosis_of(const Why& why) {
  const OutOfMemory& failure = *why.out_of_memory;
  const std::string in_the_pool = size_text(held_as(failure, RowKind::pool_free));
  const std::string on_the_device = size_text(failure.device_free.value_or(0));
  if (failure.cause == shortage::too_large)
    return "That is more than the device can give at once. Check the sizes on that line, or split "
           "it.";
  if (failure.cause == shortage::fragmented) {
    return fmt::format(
        "The pool was fragmented: it had {} free, but in pieces between live blocks. Free those "
        "blocks sooner or make them first; for PyTorch, set "
        "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.",
        failure.pinned.total() > 0 ? size_text(failure.pinned.total()) : in_the_pool);
  }
  if (failure.cause == shortage::capped) {
    return fmt::format(
        "The device had {} free, so the pool has a limit of its own, such as "
        "set_per_process_memory_fraction. Raise that.",
        on_the_device);
  }
  if (failure.cause != shortage::full) return {};
  const std::string room = failure.device_free ? fmt::format(": it had {} free, and pools {}",
                                                             on_the_device, in_the_pool)
                                               : "";
  return fmt::format("The device was full{}. {}", room, remedy_for_a_full_device(why));
}

}  // namespace hiwater

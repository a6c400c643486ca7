// Turns NVTX ranges into phases. NVTX is header-only, and each copy of it in the program loads this
// library through NVTX_INJECTION64_PATH at its first call.

#include <cstdlib>
#include <cstring>

#include "base/hash/mixing.hpp"
#include "inject/core/guard.hpp"
#include "inject/core/utf8.hpp"
#include "inject/ranges/nvtx_abi.hpp"
#include "phases/phases.hpp"

namespace hiwater::inject {
namespace {

/// A domain's handle is a hash of its name. The default domain's handle is null.
using NvtxDomain = const void*;

/// Never 0, which `phases` reserves for phases that are not popped.
std::uint64_t number_of_domain(NvtxDomain domain) {
  return reinterpret_cast<std::uint64_t>(domain) | 1U;
}

/// The handle of every domain whose ranges are ignored.
constexpr char ignored_domain = 0;

/// Libraries mark each of their own calls, which would bury the program's phases and slow it down.
bool is_library_domain(std::string_view name) {
  constexpr auto libraries =
      std::to_array<std::string_view>({"NCCL", "CCCL", "TSL", "cuBLAS", "cuDNN", "TensorRT",
                                       "NVSHMEM", "libcudf", "cudf_python", "librmm"});
  return std::ranges::count(libraries, name) > 0;
}

bool is_requested_domain(std::string_view name) {
  const char* list = std::getenv("HIWATER_NVTX_DOMAINS");
  while (list && *list != '\0') {
    const std::size_t length = std::strcspn(list, ", ");
    if (std::string_view(list, length) == name) return true;
    list += list[length] != '\0' ? length + 1 : length;
  }
  return false;
}

/// A range's name as UTF-8, from any of the forms that NVTX accepts.
class NvtxMessage {
 public:
  explicit NvtxMessage(const char* text) : text_(text ? text : "") {}

  explicit NvtxMessage(const wchar_t* text) { convert_wide(text); }

  explicit NvtxMessage(const nvtx::EventAttributes* event) {
    using Type = nvtx::EventAttributes::MessageType;
    if (!event || event->size < sizeof *event || !event->message) return;
    if (event->message_type == Type::wide)
      convert_wide(static_cast<const wchar_t*>(event->message));
    // The handle of a registered string points to its text.
    if (event->message_type == Type::ascii || event->message_type == Type::registered)
      text_ = static_cast<const char*>(event->message);
  }

  /// A payload has a name only if one of its parts is a plain string.
  explicit NvtxMessage(std::span<const nvtx::Payload> payloads) : text_("payload") {
    for (const nvtx::Payload& payload : payloads) {
      if (!payload.data || (payload.schema != nvtx::Payload::c_string &&
                            payload.schema != nvtx::Payload::utf8_string))
        continue;
      const auto* text = static_cast<const char*>(payload.data);
      text_ = {text, ::strnlen(text, std::min(payload.size, buffer_.size()))};
      return;
    }
  }

  std::string_view text() const { return text_; }

 private:
  void convert_wide(const wchar_t* text) {
    char* end = buffer_.data();
    for (; text && *text != 0 && end + 4 <= buffer_.end(); ++text) end = put_utf8(end, *text);
    text_ = {buffer_.data(), end};
  }

  std::array<char, 256> buffer_;
  std::string_view text_;
};

template <class Form>
std::uint64_t start_range_in(NvtxDomain domain, Form name) {
  return domain == &ignored_domain ? 0 : phases::start(NvtxMessage(name).text());
}

template <class Form>
std::uint64_t start_range(Form name) {
  return start_range_in(nullptr, name);
}

void end_range_in(NvtxDomain /*domain*/, phases::Ticket range) { phases::end(range); }

/// What NVTX's functions return when no tool tracks the depth.
constexpr int untracked_depth = -2;

int pop_range_in(NvtxDomain domain) {
  return domain == &ignored_domain ? untracked_depth : phases::pop(number_of_domain(domain));
}

template <class Form>
int push_range_in(NvtxDomain domain, Form name) {
  if (domain == &ignored_domain) return untracked_depth;
  const int depth = phases::depth_in(number_of_domain(domain));
  phases::push(NvtxMessage(name).text(), number_of_domain(domain));
  return depth;
}

template <class Form>
int push_range(Form name) {
  return push_range_in(nullptr, name);
}

template <class Form>
const char* register_string(NvtxDomain domain, Form name) {
  if (domain == &ignored_domain) return "";
  const char* copy = phases::registered(NvtxMessage(name).text());
  return copy ? copy : "";
}

/// Bit 1 tells the handle from the default domain's. Bit 0 is left for `number_of_domain`.
template <class Form>
NvtxDomain create_domain(Form name) {
  const NvtxMessage message(name);
  if (!is_library_domain(message.text()) || is_requested_domain(message.text()))
    return reinterpret_cast<NvtxDomain>(hash_of(message.text()) << 2U | 2U);
  // Given any handle, XLA sends its annotations here, and no longer to its own profiler.
  return message.text() == "TSL" ? nullptr : &ignored_domain;
}

/// The function table of one NVTX module, into which our callbacks are installed.
class NvtxSlots {
 public:
  NvtxSlots(const nvtx::Callbacks& callbacks, nvtx::Module module) {
    if (callbacks.function_table(module, &slots_, &last_) == 0) last_ = 0;
  }

  template <class Function>
  void set(unsigned slot, Function* function) const {
    if (slot <= last_ && slots_[slot]) *slots_[slot] = reinterpret_cast<nvtx::Function>(function);
  }

 private:
  nvtx::Function** slots_ = nullptr;
  unsigned last_ = 0;
};

}  // namespace

HIWATER_EXPORT int InitializeInjectionNvtx2(nvtx::GetExportTable* export_table) {
  using Event = const nvtx::EventAttributes*;
  const auto* callbacks = static_cast<const nvtx::Callbacks*>(export_table(nvtx::callbacks_table));
  if (!callbacks || !phases::own_phase_table()) return 0;

  const NvtxSlots core(*callbacks, nvtx::Module::core);
  core.set(nvtx::start_ex, start_range<Event>);
  core.set(nvtx::start_ascii, start_range<const char*>);
  core.set(nvtx::start_wide, start_range<const wchar_t*>);
  core.set(nvtx::end, phases::end);
  core.set(nvtx::push_ex, push_range<Event>);
  core.set(nvtx::push_ascii, push_range<const char*>);
  core.set(nvtx::push_wide, push_range<const wchar_t*>);
  core.set(
      nvtx::pop, +[] { return phases::pop(number_of_domain(nullptr)); });

  const NvtxSlots domains(*callbacks, nvtx::Module::domains);
  domains.set(nvtx::domain_start, start_range_in<Event>);
  domains.set(nvtx::domain_end, end_range_in);
  domains.set(nvtx::domain_push, push_range_in<Event>);
  domains.set(nvtx::domain_pop, pop_range_in);
  domains.set(nvtx::register_ascii, register_string<const char*>);
  domains.set(nvtx::register_wide, register_string<const wchar_t*>);
  domains.set(nvtx::create_ascii, create_domain<const char*>);
  domains.set(nvtx::create_wide, create_domain<const wchar_t*>);
  return 1;
}

/// A range that is pushed with a payload may be popped without one, so both kinds must be followed.
HIWATER_EXPORT int InitializeInjectionNvtxExtension(const nvtx::ExtensionModule* module) {
  using nvtx::Payload;
  if (module->id != nvtx::payload_module || module->segment_count == 0 ||
      module->segments[0].slot_count <= nvtx::end_payload || !phases::own_phase_table())
    return 1;
  const auto set = [&](nvtx::PayloadSlot slot, auto* function) {
    module->segments[0].slots[slot] = reinterpret_cast<std::intptr_t>(function);
  };
  set(
      nvtx::push_payload, +[](NvtxDomain domain, const Payload* payloads, std::size_t count) {
        return push_range_in(domain, std::span(payloads, payloads ? count : 0));
      });
  set(
      nvtx::start_payload, +[](NvtxDomain domain, const Payload* payloads, std::size_t count) {
        return start_range_in(domain, std::span(payloads, payloads ? count : 0));
      });
  // These two are passed payloads as well, which they do not need.
  set(nvtx::pop_payload, pop_range_in);
  set(nvtx::end_payload, end_range_in);
  return 1;
}

/// Exports this thread's stack of phases, so that all copies of the phases' code share it.
HIWATER_EXPORT phases::Nesting* hiwater_phases_1_nesting() { return phases::own_nesting(); }

}  // namespace hiwater::inject

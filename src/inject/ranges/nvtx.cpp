// Turns NVTX ranges into phases. NVTX is header-only, and each copy of it in the program loads this
// library through NVTX_INJECTION64_PATH at its first call.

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
std::uint64_t start_range(Form name) {
  return phases::start(NvtxMessage(name).text());
}

template <class Form>
int push_range_in(NvtxDomain domain, Form name) {
  const int depth = phases::depth_in(number_of_domain(domain));
  phases::push(NvtxMessage(name).text(), number_of_domain(domain));
  return depth;
}

template <class Form>
int push_range(Form name) {
  return push_range_in(nullptr, name);
}

template <class Form>
const char* register_string(NvtxDomain /*domain*/, Form name) {
  const char* copy = phases::registered(NvtxMessage(name).text());
  return copy ? copy : "";
}

/// Bit 1 tells the handle from the default domain's. Bit 0 is left for `number_of_domain`.
template <class Form>
NvtxDomain create_domain(Form name) {
  return reinterpret_cast<NvtxDomain>(hash_of(NvtxMessage(name).text()) << 2U | 2U);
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
  domains.set(
      nvtx::domain_start, +[](NvtxDomain, Event event) { return start_range(event); });
  domains.set(
      nvtx::domain_end, +[](NvtxDomain, phases::Ticket range) { phases::end(range); });
  domains.set(nvtx::domain_push, push_range_in<Event>);
  domains.set(
      nvtx::domain_pop, +[](NvtxDomain domain) { return phases::pop(number_of_domain(domain)); });
  domains.set(nvtx::register_ascii, register_string<const char*>);
  domains.set(nvtx::register_wide, register_string<const wchar_t*>);
  domains.set(nvtx::create_ascii, create_domain<const char*>);
  domains.set(nvtx::create_wide, create_domain<const wchar_t*>);
  return 1;
}

/// Exports this thread's stack of phases, so that all copies of the phases' code share it.
HIWATER_EXPORT phases::Nesting* hiwater_phases_1_nesting() { return phases::own_nesting(); }

}  // namespace hiwater::inject

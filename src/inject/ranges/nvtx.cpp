// Each copy of NVTX's headers loads this through NVTX_INJECTION64_PATH, at its first call.

#include "base/hash/mixing.hpp"
#include "inject/core/guard.hpp"
#include "inject/core/utf8.hpp"
#include "inject/ranges/nvtx_abi.hpp"
#include "phases/phases.hpp"

namespace hiwater::inject {
namespace {

/// A domain's handle is the hash of its name, and the default one's is null.
using Domain = const void*;

std::uint64_t number_of_domain(Domain domain) {
  return reinterpret_cast<std::uint64_t>(domain) | 1U;
}

/// The text of any of the forms that a name may come in.
class Message {
 public:
  explicit Message(const char* text) : text_(text ? text : "") {}

  explicit Message(const wchar_t* text) { take(text); }

  explicit Message(const nvtx::EventAttributes* event) {
    using Type = nvtx::EventAttributes::MessageType;
    if (!event || event->size < sizeof *event || !event->message) return;
    if (event->message_type == Type::wide) take(static_cast<const wchar_t*>(event->message));
    // The handle of a registered string is its text.
    if (event->message_type == Type::ascii || event->message_type == Type::registered)
      text_ = static_cast<const char*>(event->message);
  }

  std::string_view text() const { return text_; }

 private:
  void take(const wchar_t* text) {
    char* end = room_.data();
    for (; text && *text != 0 && end + 4 <= room_.end(); ++text) end = put_utf8(end, *text);
    text_ = {room_.data(), end};
  }

  std::array<char, 256> room_;
  std::string_view text_;
};

template <class Form>
std::uint64_t start_range(Form name) {
  return phases::start(Message(name).text());
}

template <class Form>
int push_range_in(Domain domain, Form name) {
  const int depth = phases::depth_in(number_of_domain(domain));
  phases::push(Message(name).text(), number_of_domain(domain));
  return depth;
}

template <class Form>
int push_range(Form name) {
  return push_range_in(nullptr, name);
}

template <class Form>
const char* register_string(Domain /*domain*/, Form name) {
  const char* copy = phases::registered(Message(name).text());
  return copy ? copy : "";
}

template <class Form>
Domain create_domain(Form name) {
  return reinterpret_cast<Domain>(hash_of(Message(name).text()) << 2U | 2U);
}

class Slots {
 public:
  Slots(const nvtx::Callbacks& callbacks, nvtx::Module module) {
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

  const Slots core(*callbacks, nvtx::Module::core);
  core.set(nvtx::start_ex, start_range<Event>);
  core.set(nvtx::start_ascii, start_range<const char*>);
  core.set(nvtx::start_wide, start_range<const wchar_t*>);
  core.set(nvtx::end, phases::end);
  core.set(nvtx::push_ex, push_range<Event>);
  core.set(nvtx::push_ascii, push_range<const char*>);
  core.set(nvtx::push_wide, push_range<const wchar_t*>);
  core.set(
      nvtx::pop, +[] { return phases::pop(number_of_domain(nullptr)); });

  const Slots domains(*callbacks, nvtx::Module::domains);
  domains.set(
      nvtx::domain_start, +[](Domain, Event event) { return start_range(event); });
  domains.set(
      nvtx::domain_end, +[](Domain, phases::Ticket range) { phases::end(range); });
  domains.set(nvtx::domain_push, push_range_in<Event>);
  domains.set(
      nvtx::domain_pop, +[](Domain domain) { return phases::pop(number_of_domain(domain)); });
  domains.set(nvtx::register_ascii, register_string<const char*>);
  domains.set(nvtx::register_wide, register_string<const wchar_t*>);
  domains.set(nvtx::create_ascii, create_domain<const char*>);
  domains.set(nvtx::create_wide, create_domain<const wchar_t*>);
  return 1;
}

/// See `phases::shared_nesting`.
HIWATER_EXPORT phases::Nesting* hiwater_phases_1_nesting() { return phases::own_nesting(); }

}  // namespace hiwater::inject

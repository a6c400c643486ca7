#pragma once

// Our own declarations of NVTX's injection interface. tests/trace/nvtx_abi_test.cpp checks them
// against NVIDIA's headers.

#include <array>
#include <cstddef>
#include <cstdint>

namespace hiwater::nvtx {

struct EventAttributes {
  std::uint16_t version;
  std::uint16_t size;
  std::array<std::uint32_t, 7> category_colour_and_payload;
  enum class MessageType : std::int32_t { ascii = 1, wide, registered } message_type;
  const void* message;
};

enum class Module : std::uint32_t { core = 1, domains = 5 };

enum CoreSlot : unsigned {
  start_ex = 4,
  start_ascii,
  start_wide,
  end,
  push_ex,
  push_ascii,
  push_wide,
  pop
};

enum DomainSlot : unsigned {
  domain_start = 2,
  domain_end,
  domain_push,
  domain_pop,
  register_ascii = 10,
  register_wide,
  create_ascii,
  create_wide
};

using Function = void (*)();

constexpr std::uint32_t callbacks_table = 1;

struct Callbacks {
  std::size_t size;
  /// Each slot points to a function pointer that the program calls. `last` is the highest index.
  int (*function_table)(Module module, Function*** slots, unsigned* last);
};

using GetExportTable = const void*(std::uint32_t table);

}  // namespace hiwater::nvtx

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

// The payload extension, which has its own table of functions.

constexpr std::uint16_t payload_module = 2;
enum PayloadSlot : unsigned { push_payload = 3, pop_payload, start_payload, end_payload };

struct Payload {
  static constexpr std::uint64_t c_string = 75;
  static constexpr std::uint64_t utf8_string = 76;

  std::uint64_t schema;
  std::size_t size;  ///< SIZE_MAX for a string that ends at its null.
  const void* data;
};

struct ExtensionSegment {
  std::size_t id;
  std::size_t slot_count;
  std::intptr_t* slots;
};

struct ExtensionModule {
  std::uint16_t version;
  std::uint16_t size;
  std::uint16_t id;
  std::uint16_t compatibility_id;
  std::size_t segment_count;
  ExtensionSegment* segments;
};

using GetExportTable = const void*(std::uint32_t table);

}  // namespace hiwater::nvtx

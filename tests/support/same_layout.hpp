#pragma once

// For checking our declarations against a vendor's header.

#include <cstddef>
#include <utility>
#include <vector>

#define EXPECT_SAME_FIELD(Ours, our_field, Theirs, their_field)            \
  EXPECT_EQ(std::pair(offsetof(Ours, our_field), sizeof(Ours::our_field)), \
            std::pair(offsetof(Theirs, their_field), sizeof(Theirs::their_field)))

#define EXPECT_SAME_CONSTANT(ours, theirs) \
  EXPECT_EQ(static_cast<long long>(ours), static_cast<long long>(theirs))

/// The size of the result and of each argument, which is what a call through a pointer relies on.
template <class Returned, class... Arguments>
std::vector<std::size_t> sizes_in(Returned (*)(Arguments...)) {
  return {sizeof(Returned), sizeof(Arguments)...};  // NOLINT(bugprone-sizeof-expression)
}

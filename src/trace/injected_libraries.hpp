#pragma once

// The bytes of each, which the build puts here.

#include <string_view>

namespace hiwater {

std::string_view inject_library();
std::string_view host_library();
std::string_view inject_preload();
std::string_view host_preload();
std::string_view new_library();
std::string_view python_pools();

}  // namespace hiwater

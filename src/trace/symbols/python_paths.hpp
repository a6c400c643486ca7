#pragma once

// Python's names for the code in a source file, as far as its path tells them.

#include <string>
#include <string_view>

namespace hiwater {

/// "torch" for ".../site-packages/torch/nn/linear.py". Empty for a file outside site-packages.
std::string_view installed_package_of(std::string_view path);

/// "torch.nn" for ".../site-packages/torch/nn/__init__.py". For a file outside site-packages and
/// the standard library, only the last part of the name.
std::string module_name_of(std::string_view path);

}  // namespace hiwater

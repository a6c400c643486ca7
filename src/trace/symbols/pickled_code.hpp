#pragma once

// cloudpickle, with which Dask and others send functions to their workers, drops a function's file
// name but keeps its line numbers. The file can be found again by its text.

#include <string_view>

namespace hiwater {

/// The file name that such a function has.
constexpr std::string_view pickled_file = "<dynamic-code>";

/// Whether that line of a Python source text lies in a function of that name.
bool has_function_at(std::string_view source, std::string_view function, int line);

}  // namespace hiwater

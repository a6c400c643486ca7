#pragma once

// How the index encodes a result. The part that is the same in every run (the case) is stored once,
// and each run stores only its numbers.

#include <cstdint>
#include <string>
#include <string_view>

#include "record/result.hpp"

namespace hiwater {

/// A 63-bit digest, used as a primary key so that inserting needs no id look-up. Among a million
/// keys, the chance of any collision is about 1 in 10^7.
std::int64_t hash_key(std::string_view identity);

/// JSON of the fields that identify the result's series, with 0 in place of each value.
std::string encode_case(const Result& result);
Result decode_case(std::string_view text, const std::string& location);

/// Encodes each known metric as "value,bounds,q1,q3,sample,…;". Empty if no metric is known.
std::string encode_numbers(const Result& result);
/// Rebuilds a result from its decoded case and its numbers. Fields in neither are lost.
Result decode_result(Result definition, std::string_view numbers);

}  // namespace hiwater

#pragma once

// Heuristics that find secrets by the text around them. False positives have a cost too: two
// benchmarks whose names differ only in masked text merge into one series. So `max_tokens=512` and
// `eos_token=0` are not masked.

#include <string_view>
#include <vector>

namespace hiwater {

constexpr std::string_view secret_mask = "***";

/// Whether a variable, flag or parameter with this name may hold a secret: HF_TOKEN, --key.
bool is_secret_name(std::string_view name);

/// Whether `value` is a secret. Under an ambiguous name, such as `key`, it must also look random.
bool is_secret(std::string_view name, std::string_view value);

/// Whether `value` is a short lower-case word, such as `benchmark`, `host_peak` or `ci-runner`.
bool is_plain_word(std::string_view value);

/// False for values that are never secret: a small number, a boolean, `$VARIABLE`, the mask.
bool may_be_secret(std::string_view value);

/// The secrets in `text`, in order, as views into it: credentials in URLs; the values of secret
/// flags, assignments and HTTP headers; and tokens of well-known services.
std::vector<std::string_view> secrets_in(std::string_view text);

}  // namespace hiwater

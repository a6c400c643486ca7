#pragma once

// Finds secrets by the text around them. Masking too much has a price as well: two benchmarks whose
// names differ only in what is masked become one series. So `max_tokens=512` and `eos_token=0`
// stay.

#include <string_view>
#include <vector>

namespace hiwater {

constexpr std::string_view secret_mask = "***";

/// Whether a variable, a flag or a parameter of that name can be a secret: HF_TOKEN, --key.
bool is_secret_name(std::string_view name);

/// Whether it is one. Under a name that is as often a setting's, the value must look random.
bool is_secret(std::string_view name, std::string_view value);

/// Such as `benchmark`, `host_peak` or `ci-runner`.
bool is_plain_word(std::string_view value);

/// False for what is no secret under any name: a small number, a switch, `$VARIABLE`, the mask.
bool may_be_secret(std::string_view value);

/// Parts of `text`, in order: credentials in URLs, the values of secret flags, assignments and HTTP
/// headers, and tokens of well-known services.
std::vector<std::string_view> secrets_in(std::string_view text);

}  // namespace hiwater

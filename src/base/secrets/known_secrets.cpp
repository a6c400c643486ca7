#include "base/secrets/known_secrets.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "base/secrets/patterns.hpp"

namespace hiwater {
namespace {

/// Immutable and never freed, so readers need no lock and can still run during exit.
struct SecretList {
  std::uintptr_t environment_fingerprint = 0;
  std::vector<std::string> values;
  const SecretList* previous = nullptr;
};

std::atomic<const SecretList*> latest_list;

/// Changes whenever a variable is set, as by Python's `load_dotenv` after hiwater is imported.
std::uintptr_t fingerprint_of_environment() {
  std::uintptr_t sum = 1;
  for (char** entry = environ; entry && *entry; ++entry)
    sum += reinterpret_cast<std::uintptr_t>(*entry);
  return sum;
}

/// Whether masking every occurrence of `value` is unlikely to hit unrelated text.
bool is_distinctive(std::string_view value) {
  const bool is_a_number = value.find_first_not_of("0123456789") == std::string_view::npos;
  const std::size_t min_length = is_a_number ? 12 : 6;
  const bool is_a_path = value.starts_with('/') && ::access(std::string(value).c_str(), F_OK) == 0;
  return value.size() >= min_length && may_be_secret(value) && !is_plain_word(value) && !is_a_path;
}

const SecretList& rebuild_list(std::vector<std::string_view> candidates) {
  for (char** entry = environ; entry && *entry; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view value = text.substr(equals + 1);
    if (is_secret(text.substr(0, equals), value)) candidates.push_back(value);
    if (value.find("://") != std::string_view::npos)
      std::ranges::copy(secrets_in(value), std::back_inserter(candidates));
  }
  const SecretList* previous = latest_list;
  auto* list = new SecretList{fingerprint_of_environment(), {}, previous};
  if (previous) list->values = previous->values;
  for (const std::string_view value : candidates) {
    if (is_distinctive(value) && std::ranges::count(list->values, value) == 0)
      list->values.emplace_back(value);
  }
  std::ranges::sort(list->values, [](auto& a, auto& b) { return a.size() > b.size(); });
  latest_list = list;
  return *list;
}

}  // namespace

const std::vector<std::string>& known_secrets() {
  const SecretList* list = latest_list;
  const bool is_current = list && list->environment_fingerprint == fingerprint_of_environment();
  return (is_current ? *list : rebuild_list({})).values;
}

void add_known_secret(std::string_view value) { rebuild_list({value}); }

}  // namespace hiwater

#pragma once

#include <optional>
#include <string>
#include <utility>

#include "hiwater/error.hpp"

namespace hiwater {

/// Why a `Reading` has no value.
struct Unavailable {
  enum class Cause { no_driver, not_supported, no_permission, device_lost, not_measured };

  Cause cause = Cause::not_measured;
  std::string detail = "not measured";  ///< Shown to the user in place of the figure.
};

/// A value, or the reason that there is none. It has no `value_or`: unknown is never 0.
template <class T>
class [[nodiscard]] Reading {
 public:
  Reading(T value) : value_(std::move(value)), why_{{}, {}} {}
  Reading(Unavailable why) : why_(std::move(why)) {}

  explicit operator bool() const noexcept { return value_.has_value(); }

  /// Throws `Error`, with the reason, when there is no value.
  const T& value() const& {
    if (!value_) throw Error(why_.detail);
    return *value_;
  }
  T value() && {
    if (!value_) throw Error(why_.detail);
    return std::move(*value_);
  }
  const T* operator->() const { return &value(); }

  /// Meaningful only when there is no value.
  const Unavailable& why() const noexcept { return why_; }

  /// Applies `function` to the value. If there is no value, the result has the same reason.
  template <class Function>
  auto map(Function function) const -> Reading<decltype(function(std::declval<const T&>()))> {
    if (!value_) return why_;
    return function(*value_);
  }

 private:
  std::optional<T> value_;
  Unavailable why_;
};

}  // namespace hiwater

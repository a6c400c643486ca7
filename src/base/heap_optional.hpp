#pragma once

#include <memory>
#include <optional>
#include <utility>

namespace hiwater {

/// Like `std::optional`, but takes one pointer when empty. For a large member that is seldom set.
template <class Value>
class HeapOptional {
 public:
  HeapOptional() = default;
  HeapOptional(Value value) : value_(std::make_unique<Value>(std::move(value))) {}
  HeapOptional(std::optional<Value> value)
      : value_(value ? std::make_unique<Value>(std::move(*value)) : nullptr) {}
  HeapOptional(const HeapOptional& other)
      : value_(other ? std::make_unique<Value>(*other) : nullptr) {}
  HeapOptional(HeapOptional&&) noexcept = default;
  HeapOptional& operator=(HeapOptional other) noexcept {
    value_ = std::move(other.value_);
    return *this;
  }

  Value& emplace(Value value = {}) { return *(value_ = std::make_unique<Value>(std::move(value))); }

  void reset() { value_.reset(); }

  explicit operator bool() const { return value_ != nullptr; }
  Value& operator*() { return *value_; }
  const Value& operator*() const { return *value_; }
  Value* operator->() { return value_.get(); }
  const Value* operator->() const { return value_.get(); }

 private:
  std::unique_ptr<Value> value_;
};

}  // namespace hiwater

#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "hiwater/reading.hpp"

namespace hiwater::json {

/// Builds one line of strict JSON.
class Writer {
 public:
  void null() { token("null"); }
  void raw(std::string_view json) { token(json); }
  void value(std::string_view text);
  void value(const char* text) { value(std::string_view(text)); }
  void value(bool truth) { token(truth ? "true" : "false"); }
  void value(double number);  ///< NaN and infinities become null.
  template <std::integral Integer>
  void value(Integer number) {
    token(std::to_string(number));
  }
  template <class T>
  void value(const Reading<T>& reading) {
    reading ? value(reading.value()) : null();
  }
  template <class T>
  void value(const std::optional<T>& maybe) {
    maybe ? value(*maybe) : null();
  }

  /// Starts a member of the open object; its value comes next.
  Writer& key(std::string_view name);

  template <class T>
  void field(std::string_view name, const T& content) {
    key(name).value(content);
  }
  void field_unless_empty(std::string_view name, std::string_view text) {
    if (!text.empty()) field(name, text);
  }
  void field_or_null(std::string_view name, std::string_view text) {
    text.empty() ? key(name).null() : field(name, text);
  }

  template <class WriteMembers>
  void object(WriteMembers write_members) {
    open("{");
    write_members();
    close('}');
  }

  template <class Items, class WriteItem>
  void array(const Items& items, WriteItem write_item) {
    open("[");
    for (const auto& item : items) write_item(item);
    close(']');
  }
  template <class Items>
  void array(const Items& items) {
    array(items, [this](const auto& item) { this->value(item); });
  }

  /// An array with one object an item.
  template <class Items, class WriteMembers>
  void objects(const Items& items, WriteMembers write_members) {
    array(items, [&](const auto& item) { this->object([&] { write_members(item); }); });
  }

  std::string line() const { return text_ + '\n'; }

  /// Without a line end or a copy.
  std::string take() { return std::move(text_); }

  void reserve(std::size_t bytes) { text_.reserve(bytes); }

 private:
  void token(std::string_view text);
  void open(std::string_view bracket);
  void close(char bracket);

  std::string text_;
  bool after_value_ = false;
};

}  // namespace hiwater::json

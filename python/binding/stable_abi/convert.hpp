#pragma once

// Converts values between C++ and Python. `Convert<T>` has `from` (Python to C++), `to` (C++ to
// Python), and `name`, the type annotation for the .pyi stub.

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "stable_abi/object.hpp"

namespace hiwater::python {

template <class T>
struct Convert;

template <class T>
Object to_python(T&& value) {
  return Convert<std::remove_cvref_t<T>>::to(std::forward<T>(value));
}

template <class T>
std::string annotation() {
  return Convert<std::remove_cvref_t<T>>::name();
}

template <>
struct Convert<void> {
  static std::string name() { return "None"; }
};

template <>
struct Convert<Object> {
  static std::string name() { return "Any"; }
  static Object from(PyObject* object) { return borrowed(object); }
  static Object to(Object object) { return object; }
};

template <>
struct Convert<bool> {
  static std::string name() { return "bool"; }
  static bool from(PyObject* object) {
    const int truth = PyObject_IsTrue(object);
    check_status(truth);
    return truth == 1;
  }
  static Object to(bool value) { return owned(PyBool_FromLong(value)); }
};

template <std::integral T>
struct Convert<T> {
  static std::string name() { return "int"; }
  static T from(PyObject* object) {
    const long long value = PyLong_AsLongLong(object);
    if (value == -1 && PyErr_Occurred()) throw ErrorAlreadySet();
    if (std::in_range<T>(value)) return static_cast<T>(value);
    PyErr_Format(PyExc_OverflowError, "%lld is out of range", value);
    throw ErrorAlreadySet();
  }
  static Object to(T value) {
    if constexpr (std::is_signed_v<T>) return owned(PyLong_FromLongLong(value));
    return owned(PyLong_FromUnsignedLongLong(value));
  }
};

template <>
struct Convert<double> {
  static std::string name() { return "float"; }
  static double from(PyObject* object) {
    const double value = PyFloat_AsDouble(object);
    if (value == -1 && PyErr_Occurred()) throw ErrorAlreadySet();
    return value;
  }
  static Object to(double value) { return owned(PyFloat_FromDouble(value)); }
};

/// Invalid UTF-8 round-trips through "surrogateescape", as in Python's own file names.
template <>
struct Convert<std::string> {
  static std::string name() { return "str"; }
  static std::string from(PyObject* object) {
    if (!PyUnicode_Check(object)) {
      PyErr_Format(PyExc_TypeError, "expected a str, and got %R", object);
      throw ErrorAlreadySet();
    }
    const Object bytes = owned(PyUnicode_AsEncodedString(object, "utf-8", "surrogateescape"));
    return {PyBytes_AsString(bytes.get()), static_cast<std::size_t>(PyBytes_Size(bytes.get()))};
  }
  static Object to(const std::string& text) {
    return owned(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
  }
};

template <class T>
struct Convert<std::optional<T>> {
  static std::string name() { return annotation<T>() + " | None"; }
  static std::optional<T> from(PyObject* object) {
    if (object == Py_None) return std::nullopt;
    return Convert<T>::from(object);
  }
  static Object to(const std::optional<T>& value) {
    return value ? to_python(*value) : borrowed(Py_None);
  }
};

template <class First, class... Others>
struct Convert<std::variant<First, Others...>> {
  static std::string name() { return (annotation<First>() + ... + (" | " + annotation<Others>())); }
  static Object to(const std::variant<First, Others...>& value) {
    return std::visit([](const auto& held) { return to_python(held); }, value);
  }
};

template <class T>
struct Convert<std::vector<T>> {
  static std::string name() { return "list[" + annotation<T>() + "]"; }
  static std::vector<T> from(PyObject* object) {
    const Object tuple = owned(PySequence_Tuple(object));
    std::vector<T> items;
    items.reserve(PyTuple_Size(tuple.get()));
    for (Py_ssize_t i = 0; i < PyTuple_Size(tuple.get()); ++i)
      items.push_back(Convert<T>::from(PyTuple_GetItem(tuple.get(), i)));
    return items;
  }
  static Object to(const std::vector<T>& items) {
    Object list = owned(PyList_New(0));
    for (const T& item : items) check_status(PyList_Append(list.get(), to_python(item).get()));
    return list;
  }
};

/// Becomes a dict, in this order.
template <class T>
using Dict = std::vector<std::pair<std::string, T>>;

template <class T>
struct Convert<Dict<T>> {
  static std::string name() { return "dict[str, " + annotation<T>() + "]"; }
  static Object to(const Dict<T>& items) {
    Object dict = owned(PyDict_New());
    for (const auto& [key, value] : items)
      check_status(PyDict_SetItem(dict.get(), to_python(key).get(), to_python(value).get()));
    return dict;
  }
};

/// The function may be called, copied and destroyed without the GIL, but only on the thread that
/// received it, because a Python exception is stored in the calling thread's error indicator.
template <class Returned>
struct Convert<std::function<Returned()>> {
  static std::string name() { return "Callable[[], " + annotation<Returned>() + "]"; }
  static std::function<Returned()> from(PyObject* object) {
    const std::shared_ptr<PyObject> callable(borrowed(object).release(), [](PyObject* last) {
      const GilHeld held;
      Py_DecRef(last);
    });
    return [callable] {
      const GilHeld held;
      const Object answer =
          owned(hang_at_shutdown([&] { return PyObject_CallNoArgs(callable.get()); }));
      if constexpr (!std::is_void_v<Returned>) return Convert<Returned>::from(answer.get());
    };
  }
};

/// The layout of a Python object that owns a `T`. `Class<T>` creates its Python type.
template <class T>
struct Instance {
  PyObject head;
  T* value;

  static inline PyTypeObject* type = nullptr;
  static inline const char* type_name = nullptr;
};

template <class T>
struct Convert<std::unique_ptr<T>> {
  static std::string name() { return Instance<T>::type_name; }
  static Object to(std::unique_ptr<T> value) {
    Object object = owned(PyType_GenericAlloc(Instance<T>::type, 0));
    reinterpret_cast<Instance<T>*>(object.get())->value = value.release();
    return object;
  }
};

}  // namespace hiwater::python

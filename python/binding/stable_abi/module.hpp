#pragma once

// Exposes C++ functions and classes in a Python module. Arguments are positional only. Each
// function's docstring is its signature, from which scripts/write_stub.py writes the stub.

#include <array>
#include <deque>
#include <span>
#include <tuple>

#include "base/text/escape.hpp"
#include "hiwater/error.hpp"
#include "stable_abi/convert.hpp"

namespace hiwater::python {

enum class Gil { held, released };

/// `hiwater.Error`.
inline PyObject* error_type = nullptr;

/// Runs `work`. On a C++ exception, sets Python's error indicator and returns null.
template <class Work>
PyObject* translate_exceptions(Work work) {
  try {
    return work().release();
  } catch (const ErrorAlreadySet&) {
    return nullptr;
  } catch (const Error& error) {
    const std::string remedy = error.remedy().empty() ? "" : "; " + error.remedy();
    PyErr_SetString(error_type, printable(error.what() + remedy).c_str());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, printable(error.what()).c_str());
  }
  return nullptr;
}

/// The part of a function's type that Python sees.
template <class Returned, class... Parameters>
struct Signature {
  using Names = std::array<const char*, sizeof...(Parameters)>;

  static std::string text(const Names& names) {
    const std::array<std::string, sizeof...(Parameters)> types{annotation<Parameters>()...};
    std::string text = "(";
    for (std::size_t i = 0; i != names.size(); ++i) text += names[i] + (": " + types[i]) + ", ";
    return text + (names.empty() ? "" : "/") + ") -> " + annotation<Returned>();
  }

  /// `self` is the C++ object for a method, and an empty pack for a free function.
  template <auto function, Gil gil>
  static Object call(std::span<PyObject* const> arguments, auto&... self) {
    if (arguments.size() != sizeof...(Parameters)) {
      PyErr_Format(PyExc_TypeError, "expected %zu arguments", sizeof...(Parameters));
      throw ErrorAlreadySet();
    }
    [[maybe_unused]] auto next = arguments.begin();
    std::tuple<std::remove_cvref_t<Parameters>...> values{
        Convert<std::remove_cvref_t<Parameters>>::from(*next++)...};
    const auto invoke = [&]() -> Returned {
      [[maybe_unused]] const std::conditional_t<gil == Gil::released, GilReleased, int> guard{};
      return std::apply(function, std::tuple_cat(std::tie(self...), std::move(values)));
    };
    if constexpr (std::is_void_v<Returned>) {
      invoke();
      return borrowed(Py_None);
    } else {
      return to_python(invoke());
    }
  }
};

// Declared only, to deduce a `Signature` with decltype.
template <class Returned, class... Parameters>
Signature<Returned, Parameters...> as_function(Returned (*)(Parameters...));
template <class Returned, class Self, class... Parameters>
Signature<Returned, Parameters...> as_method(Returned (*)(Self&, Parameters...));
template <class Returned, class Self, class... Parameters>
Signature<Returned, Parameters...> as_method(Returned (Self::*)(Parameters...));
template <class Returned, class Self, class... Parameters>
Signature<Returned, Parameters...> as_method(Returned (Self::*)(Parameters...) const);

template <auto function>
using FunctionSignature = decltype(as_function(function));
template <auto function>
using MethodSignature = decltype(as_method(function));

/// Gives `value` a permanent address. Python keeps pointers to definitions and their strings.
template <class T>
T& keep_forever(T value) {
  static auto* const all = new std::deque<T>();
  return all->emplace_back(std::move(value));
}

inline PyMethodDef* definition(const char* name, std::string signature,
                               PyObject* (*entry)(PyObject*, PyObject* const*, Py_ssize_t)) {
  const auto untyped = reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(entry));
  return &keep_forever(
      PyMethodDef{name, untyped, METH_FASTCALL, keep_forever(std::move(signature)).c_str()});
}

inline void set_attribute(PyObject* owner, const char* name, const Object& value) {
  check_status(PyObject_SetAttrString(owner, name, value.get()));
}

template <auto function, Gil gil = Gil::held>
void add_function(PyObject* module, const char* name,
                  const typename FunctionSignature<function>::Names& names = {}) {
  using BoundSignature = FunctionSignature<function>;
  const auto entry = [](PyObject*, PyObject* const* arguments, Py_ssize_t count) {
    return translate_exceptions([=] {
      return BoundSignature::template call<function, gil>({arguments, arguments + count});
    });
  };
  set_attribute(module, name,
                owned(PyCFunction_NewEx(definition(name, BoundSignature::text(names), entry),
                                        module, nullptr)));
}

template <class T>
class Class {
 public:
  /// A class that only C++ can instantiate.
  Class(PyObject* module, const char* name) {
    Instance<T>::type_name = name;
    make_type(module, Py_TPFLAGS_DISALLOW_INSTANTIATION, {});
  }

  /// A class that Python instantiates by calling `make`, which returns a `std::unique_ptr<T>`.
  template <auto make, Gil gil = Gil::held>
  static Class with_constructor(PyObject* module, const char* name,
                                const typename FunctionSignature<make>::Names& names = {}) {
    const newfunc entry = [](PyTypeObject*, PyObject* tuple, PyObject*) {
      return translate_exceptions([tuple] {
        std::vector<PyObject*> arguments(PyTuple_Size(tuple));
        for (Py_ssize_t i = 0; PyObject * &argument : arguments)
          argument = PyTuple_GetItem(tuple, i++);
        return FunctionSignature<make>::template call<make, gil>(arguments);
      });
    };
    Instance<T>::type_name = name;
    std::string signature = FunctionSignature<make>::text(names);
    make_type(module, 0,
              {{Py_tp_new, reinterpret_cast<void*>(entry)}, {Py_tp_doc, signature.data()}});
    return {};
  }

  template <auto function, Gil gil = Gil::held>
  Class& method(const char* name, const typename MethodSignature<function>::Names& names = {}) {
    using BoundSignature = MethodSignature<function>;
    const auto entry = [](PyObject* self, PyObject* const* arguments, Py_ssize_t count) {
      return translate_exceptions([=] {
        return BoundSignature::template call<function, gil>({arguments, arguments + count},
                                                            *value_of(self));
      });
    };
    return add(name, PyDescr_NewMethod(Instance<T>::type,
                                       definition(name, BoundSignature::text(names), entry)));
  }

  template <auto function>
  Class& property(const char* name) {
    using BoundSignature = MethodSignature<function>;
    const getter entry = [](PyObject* self, void*) {
      return translate_exceptions(
          [=] { return BoundSignature::template call<function, Gil::held>({}, *value_of(self)); });
    };
    PyGetSetDef& access = keep_forever(
        PyGetSetDef{name, entry, nullptr, keep_forever(BoundSignature::text({})).c_str()});
    return add(name, PyDescr_NewGetSet(Instance<T>::type, &access));
  }

 private:
  Class() = default;

  static T* value_of(PyObject* self) { return reinterpret_cast<Instance<T>*>(self)->value; }

  static void destroy(PyObject* self) {
    delete value_of(self);
    PyObject_Free(self);
    Py_DecRef(reinterpret_cast<PyObject*>(Instance<T>::type));
  }

  static void make_type(PyObject* module, unsigned flags, std::vector<PyType_Slot> slots) {
    slots.insert(slots.end(), {{Py_tp_dealloc, reinterpret_cast<void*>(&destroy)}, {}});
    const char* name = Instance<T>::type_name;
    PyType_Spec spec{keep_forever(PyModule_GetName(module) + ("." + std::string(name))).c_str(),
                     sizeof(Instance<T>), 0, flags, slots.data()};
    Object type = owned(PyType_FromSpec(&spec));
    set_attribute(module, name, type);
    Instance<T>::type = reinterpret_cast<PyTypeObject*>(type.release());
  }

  Class& add(const char* name, PyObject* descriptor) {
    set_attribute(reinterpret_cast<PyObject*>(Instance<T>::type), name, owned(descriptor));
    return *this;
  }
};

}  // namespace hiwater::python

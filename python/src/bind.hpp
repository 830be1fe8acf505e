// Binds functions and classes. Arguments are converted with the GIL, and the function then runs
// without it. A std::optional may be left out. So may a last parameter called "options", whose
// fields can also be given as keywords.
#pragma once

#include <tuple>

#include "records.hpp"

namespace saccade::python {

struct Parameter {
  const char* name;
  std::string type;
  bool optional = false;
  const RecordType* record = nullptr;
};

struct Function {
  std::vector<Parameter> parameters;
  std::string returns;
  std::function<nb::object(Call&, std::span<const Given>)> body;
};

enum class Kind { function, method, property, constructor };

/// `scope` is the module for a function, and otherwise the class.
void define(nb::handle scope, Kind kind, const char* name, const char* doc, Function function);

/// A result that becomes an object of a bound class.
template <class T>
using Made = std::shared_ptr<T>;

/// A result that is a bound part of the object, and shares its life and its lock.
template <class T>
using Part = T*;

template <class Result>
struct Return {
  static std::string type() { return Convert<Result>::type(Role::result); }
  static nb::object from(Call& call, const auto& work) { return give(call.run(work), call.device); }
};

template <>
struct Return<void> {
  static std::string type() { return "None"; }
  static nb::object from(Call& call, const auto& work) {
    call.run(work);
    return nb::none();
  }
};

template <class T>
struct Return<Made<T>> {
  static std::string type() { return nb::str(class_of<T>.attr("__name__")).c_str(); }
  static nb::object from(Call& call, const auto& work) {
    return call.adopt(class_of<T>, call.run(work));
  }
};

template <class T>
struct Return<Part<T>> : Return<Made<T>> {
  static nb::object from(Call& call, const auto& work) {
    return call.adopt(class_of<T>, Made<T>(call.self->object.object(), call.run(work)));
  }
};

using Names = std::vector<const char*>;

/// `invoke` takes the Call and then the arguments.
template <class Result, class... Arguments>
Function make_function(const Names& names, auto invoke) {
  return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    const auto body = [invoke](Call& call, [[maybe_unused]] std::span<const Given> given) {
      // Braces, so that they load in order: a device comes before the arrays that must be on it.
      const std::tuple<Arguments...> values{Convert<Arguments>::load(given[kIndex], call)...};
      return Return<Result>::from(
          call, [&]() -> Result { return invoke(call, std::get<kIndex>(values)...); });
    };
    return Function{{Parameter{names.at(kIndex), Convert<Arguments>::type(Role::argument),
                               kIsOptional<Arguments>, record_of<Arguments>}...},
                    Return<Result>::type(),
                    body};
  }
  (std::index_sequence_for<Arguments...>());
}

template <class Result, class... Arguments>
void define_function(nb::module_& module, const char* name, const Names& names,
                     Result (*function)(Arguments...), const char* doc) {
  define(module, Kind::function, name, doc,
         make_function<Result, std::decay_t<Arguments>...>(
             names, [function](Call&, const auto&... values) { return function(values...); }));
}

/// Gives each class a C++ type of its own, as nanobind wants.
template <class T>
struct InstanceOf : Instance {};

void refuse_pickling(nb::handle type);

template <class T>
class Class {
 public:
  Class(nb::module_& module, const char* name, const char* doc) {
    class_of<T> = nb::class_<InstanceOf<T>>(module, name, doc).release();
    refuse_pickling(class_of<T>);
  }

  template <class... Arguments>
  Class& init(const Names& names) {
    Function function = make_function<Made<T>, Arguments...>(
        names, [](Call&, const Arguments&... values) { return std::make_shared<T>(values...); });
    function.returns = "None";
    define(class_of<T>, Kind::constructor, "__init__", "", std::move(function));
    return *this;
  }

  /// `function` is a member function, or a lambda whose first parameter is the object.
  Class& method(const char* name, const Names& names, auto function, const char* doc) {
    define(class_of<T>, Kind::method, name, doc, wrap(names, function));
    return *this;
  }

  Class& property(const char* name, auto function, const char* doc) {
    define(class_of<T>, Kind::property, name, doc, wrap({}, function));
    return *this;
  }

 private:
  template <class Result, class... Arguments>
  static Function wrap_as(const Names& names, auto function) {
    // A reference is copied while the object is still locked.
    using Value = std::decay_t<Result>;
    return make_function<Value, std::decay_t<Arguments>...>(
        names, [function](Call& call, const auto&... values) -> Value {
          T& self = *static_cast<T*>(call.self->object.object().get());
          return std::invoke(function, self, values...);
        });
  }
  template <class Result, class Self, class... Arguments>
  static Function wrap(const Names& names, Result (*function)(Self, Arguments...)) {
    return wrap_as<Result, Arguments...>(names, function);
  }
  template <class Result, class Self, class... Arguments>
  static Function wrap(const Names& names, Result (Self::*function)(Arguments...)) {
    return wrap_as<Result, Arguments...>(names, function);
  }
  template <class Result, class Self, class... Arguments>
  static Function wrap(const Names& names, Result (Self::*function)(Arguments...) const) {
    return wrap_as<Result, Arguments...>(names, function);
  }
  template <class Lambda>
  requires std::is_class_v<Lambda>
  static Function wrap(const Names& names, Lambda lambda) { return wrap(names, +lambda); }
};

// Each defines a part of the module, and may use the types of those above it.
void define_device(nb::module_& module);
void define_features(nb::module_& module);
void define_fitting(nb::module_& module);
void define_stitching(nb::module_& module);
void define_flow(nb::module_& module);
void define_distance(nb::module_& module);
void define_slam(nb::module_& module);
void define_motion(nb::module_& module);
void define_stereo(nb::module_& module);
void define_files(nb::module_& module);
void define_odometry_run(nb::module_& module);
void define_pictures(nb::module_& module);
void define_scan(nb::module_& module);

}  // namespace saccade::python

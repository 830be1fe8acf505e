#include "bind.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace saccade::python {
namespace {

constexpr std::size_t kMostParameters = 8;

class Binding {
 public:
  Binding(nb::handle scope, Kind kind, const char* name, Function function)
      : scope_(scope), kind_(kind), name_(name), function_(std::move(function)) {
    if (parameters().size() > kMostParameters) throw std::logic_error("too many parameters");
    if (!parameters().empty() && parameters().back().name == std::string_view("options")) {
      options_ = parameters().back().record;
    }
    if (options_ != nullptr) list_keywords();
    if (kind == Kind::constructor) name_ = nb::str(scope.attr("__name__")).c_str();
  }

  [[nodiscard]] std::string signature(const char* name) const {
    std::string list = kind_ == Kind::function ? "" : "self";
    for (const Parameter& parameter : parameters()) {
      const bool is_options = options_ != nullptr && &parameter == &parameters().back();
      list += fmt::format("{}{}: {}{}", list.empty() ? "" : ", ", parameter.name, parameter.type,
                          is_options           ? " | None = None, *"
                          : parameter.optional ? " = None"
                                               : "");
    }
    for (const Keyword& keyword : keywords_) {
      list += fmt::format(", {}: {} = ...", keyword.name, keyword.field->type(Role::argument));
    }
    return fmt::format("def {}({}) -> {}", name, list, function_.returns);
  }

  nb::object operator()(nb::handle self, const nb::tuple& positional,
                        const nb::dict& keywords) const {
    Call call;
    call.target = self;
    if (kind_ == Kind::constructor) {
      if (!PyObject_TypeCheck(self.ptr(), reinterpret_cast<PyTypeObject*>(scope_.ptr()))) {
        Given{self, "self"}.refuse("a saccade." + name_);
      }
    } else if (kind_ != Kind::function) {
      call.self = &Instance::of({self, "self"}, scope_);
      call.device = call.self->shared_family()->device;
    }
    std::array<Given, kMostParameters> given{};
    match(positional, keywords, given, call);
    // A call that goes on in the background keeps these.
    call.hold(positional);
    call.hold(keywords);
    return function_.body(call, given);
  }

 private:
  /// A field of the options, or of a record that is their field `parent`.
  struct Keyword {
    const char* name;
    const AnyField* field;
    const AnyField* parent;
  };

  /// Of two things with one name, a parameter comes before a field, and that before a nested one.
  void list_keywords() {
    const auto add = [&](const AnyField& field, const AnyField* parent) {
      const auto has_its_name = [&](const auto& item) {
        return item.name == std::string_view(field.name);
      };
      if (std::ranges::none_of(parameters(), has_its_name) &&
          std::ranges::none_of(keywords_, has_its_name)) {
        keywords_.push_back({field.name, &field, parent});
      }
    };
    for (const AnyField& field : options_->fields()) add(field, nullptr);
    for (const AnyField& parent : options_->fields()) {
      if (parent.record == nullptr) continue;
      for (const AnyField& field : parent.record->fields()) add(field, &parent);
    }
  }

  [[nodiscard]] const std::vector<Parameter>& parameters() const { return function_.parameters; }

  [[noreturn]] void refuse(std::string_view fault) const {
    std::string names;
    for (const Parameter& parameter : parameters()) names += fmt::format(", {}", parameter.name);
    for (const Keyword& keyword : keywords_) names += fmt::format(", {}=", keyword.name);
    raise(PyExc_TypeError, fmt::format("{}() {}; it takes {}", name_, fault,
                                       names.empty() ? "none" : names.substr(2)));
  }

  void match(const nb::tuple& positional, const nb::dict& keywords, std::span<Given> given,
             Call& call) const {
    const std::size_t count = parameters().size();
    if (positional.size() > count) refuse(fmt::format("got {} arguments", positional.size()));
    for (std::size_t index = 0; index < positional.size(); ++index) {
      given[index].object = positional[index];
    }
    nb::object changes;
    for (const auto [key, value] : keywords) {
      const std::string_view name = nb::borrow<nb::str>(key).c_str();
      const auto is_named = [&](const auto& item) { return item.name == name; };
      const std::size_t index = std::ranges::find_if(parameters(), is_named) - parameters().begin();
      if (index < count) {
        if (given[index].object.is_valid()) refuse(fmt::format("got {} twice", name));
        given[index].object = value;
      } else if (std::ranges::any_of(keywords_, is_named)) {
        if (!changes.is_valid()) changes = nb::dict();
        changes[key] = value;
      } else {
        refuse(fmt::format("has no argument called {}", name));
      }
    }
    for (std::size_t index = 0; index < count; ++index) {
      const Parameter& parameter = parameters()[index];
      given[index].name = parameter.name;
      if (options_ != nullptr && index + 1 == count) {
        given[index].object = call.hold(changed_options(given[index].object, changes));
      }
      if (given[index].object.is_valid()) continue;
      if (!parameter.optional) refuse(fmt::format("lacks {}", parameter.name));
      given[index].object = nb::none();
    }
  }

  [[nodiscard]] nb::object changed_options(nb::handle given, nb::handle changes) const {
    nb::object options =
        given.is_valid() && !given.is_none() ? nb::borrow(given) : options_->python_class()();
    if (!changes.is_valid() || !options_->is_instance(options)) return options;
    const nb::object replace = nb::module_::import_("dataclasses").attr("replace");
    const auto own = nb::borrow<nb::dict>(changes);
    for (const auto& [name, field, parent] : keywords_) {
      if (parent == nullptr || !own.contains(name)) continue;
      nb::dict nested;
      nested[name] = own.attr("pop")(name);
      own[parent->key] = replace(own.attr("get")(parent->key, options.attr(parent->key)), **nested);
    }
    return replace(options, **own);
  }

  nb::handle scope_;
  Kind kind_;
  std::string name_;
  Function function_;
  const RecordType* options_ = nullptr;
  std::vector<Keyword> keywords_;
};

}  // namespace

void define(nb::handle scope, Kind kind, const char* name, const char* doc, Function function) {
  const auto binding = std::make_shared<Binding>(scope, kind, name, std::move(function));
  const std::string signature = binding->signature(name);
  if (kind == Kind::function) {
    nb::cpp_function_def(
        [binding](const nb::args& positional, const nb::kwargs& keywords) {
          return (*binding)({}, positional, keywords);
        },
        nb::scope(scope), nb::name(name), nb::sig(signature.c_str()), doc);
  } else if (kind == Kind::property) {
    const nb::object getter = nb::cpp_function(
        [binding](nb::handle self) { return (*binding)(self, nb::tuple(), nb::dict()); },
        nb::name(name), nb::is_method(), nb::sig(signature.c_str()), doc);
    scope.attr(name) = nb::builtins()["property"](getter, nb::none(), nb::none(), doc);
  } else {
    nb::cpp_function_def(
        [binding](nb::handle self, const nb::args& positional, const nb::kwargs& keywords) {
          return (*binding)(self, positional, keywords);
        },
        nb::scope(scope), nb::name(name), nb::is_method(), nb::sig(signature.c_str()), doc);
  }
}

void refuse_pickling(nb::handle type) {
  type.attr("__module__") = "saccade";
  type.attr("__reduce__") = nb::module_::import_("saccade._records").attr("refuse_pickling");
}

}  // namespace saccade::python

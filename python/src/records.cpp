#include "records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace saccade::python {
namespace {

constexpr const char* kSource = "_source";

nb::object helper(const char* name) { return nb::module_::import_("saccade._records").attr(name); }

}  // namespace

RecordType::RecordType(nb::module_& module, const char* name, const char* base, const char* doc,
                       std::vector<AnyField> fields, const std::type_info& cpp_type,
                       const void* defaults)
    : name_(name), cpp_type_(cpp_type), fields_(std::move(fields)) {
  const auto is_member = [](const AnyField& field) { return field.load != nullptr; };
  const bool has_defaults = defaults != nullptr && std::ranges::all_of(fields_, is_member);
  nb::list described;
  for (AnyField& field : fields_) {
    field.key = checked(PyUnicode_InternFromString(field.name)).release();
    has_source_ |= field.fetch != Fetch::at_once;
    nb::dict keywords;
    keywords["on_device"] = field.fetch == Fetch::device_view;
    if (has_defaults || field.has_default) keywords["default"] = field.store(defaults, {});
    described.append(helper("Field")(field.key, field.doc, field.type(Role::result).c_str(),
                                     field.type(Role::argument).c_str(), **keywords));
  }
  class_ = helper("make_record")(name, helper(base), doc, described).release();
  module.attr(name) = class_;
  if (!has_source_) return;
  class_.attr("_fetch") = nb::cpp_function([this](nb::handle capsule, const char* wanted) {
    for (const AnyField& field : fields_) {
      if (field.name != std::string_view(wanted)) continue;
      return field.store(owned(capsule).value.object().get(), capsule);
    }
    throw nb::attribute_error(wanted);
  });
}

bool RecordType::is_instance(nb::handle object) const {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(class_.ptr())) != 0;
}

nb::object RecordType::store(const void* record, nb::handle owner) const {
  // Without __init__, which is slow and would want the fields that are still to be fetched.
  nb::object object =
      checked(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(class_.ptr()), 0));
  for (const AnyField& field : fields_) {
    if (field.fetch == Fetch::at_once || (field.is_at_hand && field.is_at_hand(record)))
      nb::setattr(object, field.key, field.store(record, owner));
  }
  if (has_source_) nb::setattr(object, kSource, owner);
  return object;
}

void RecordType::load(void* record, const Given& given, Call& call) const {
  if (!is_instance(given.object)) given.refuse(fmt::format("a saccade.{}", name_));
  for (const AnyField& field : fields_) {
    if (!field.load) continue;
    field.load(record, {call.hold(nb::getattr(given.object, field.key)), field.name}, call);
  }
}

const void* RecordType::source(const Given& given, Call& call) const {
  if (!is_instance(given.object)) given.refuse(fmt::format("a saccade.{}", name_));
  return owned(call.hold(nb::getattr(given.object, kSource, nb::none()))).value.object().get();
}

const Owned& RecordType::owned(nb::handle capsule) const {
  const Owned* owned = Owned::of(capsule);
  if (owned == nullptr || *owned->type != cpp_type_) {
    raise(PyExc_ValueError,
          fmt::format("this {} is a copy, which no device holds; give the one that a call returned",
                      name_));
  }
  const OpenDevice* device = owned->open_device();
  if (owned->value.is_inherited() && device != nullptr && device->backend() != Backend::cpu) {
    refuse_inherited(name_);
  }
  return *owned;
}

void report_undefined(const std::type_info& type) {
  throw std::logic_error(fmt::format("{} is used before it is defined for Python", type.name()));
}

EnumType::EnumType(nb::module_& module, const char* name, const char* doc,
                   std::vector<Member> members)
    : name_(name), members_(std::move(members)) {
  nb::dict values;
  for (const Member& member : members_) values[member.name] = to_str(member.text);
  const nb::object type = helper("make_enum")(name, doc, values);
  for (const Member& member : members_) objects_.push_back(nb::object(type[member.name]).release());
  module.attr(name) = type;
}

std::string EnumType::type(Role role) const {
  return fmt::format("{}{}", name_, role == Role::argument ? " | str" : "");
}

nb::object EnumType::store(int number) const {
  for (std::size_t index = 0; index < members_.size(); ++index) {
    if (members_[index].number == number) return nb::borrow(objects_[index]);
  }
  throw std::logic_error(fmt::format("{} has no member {} in Python", name_, number));
}

int EnumType::load(const Given& given) const {
  const bool is_text = nb::isinstance<nb::str>(given.object);
  for (std::size_t index = 0; is_text && index < members_.size(); ++index) {
    if (given.object.equal(objects_[index]) || given.object.equal(nb::str(members_[index].name))) {
      return members_[index].number;
    }
  }
  std::string choices;
  for (const Member& member : members_) {
    choices += fmt::format("{}'{}'", choices.empty() ? "one of " : ", ", member.text);
  }
  given.refuse(choices, is_text ? PyExc_ValueError : PyExc_TypeError);
}

}  // namespace saccade::python

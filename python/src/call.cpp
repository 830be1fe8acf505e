#include "call.hpp"

#include <fmt/core.h>

#include "streams.hpp"

namespace saccade::python {
namespace {

constexpr const char* kOwnedName = "saccade.result";

std::string class_name(nb::handle type) { return nb::str(type.attr("__name__")).c_str(); }

}  // namespace

void Given::refuse(std::string_view wanted, PyObject* exception) const {
  const nb::str value(nb::module_::import_("reprlib").attr("repr")(object));
  raise(exception, fmt::format("{} is {} ({}); give {}", name, value.c_str(),
                               class_name(object.type()), wanted));
}

nb::object to_str(std::string_view text) {
  return checked(
      PyUnicode_DecodeFSDefaultAndSize(text.data(), static_cast<Py_ssize_t>(text.size())));
}

void raise(PyObject* exception, std::string_view message) {
  PyErr_SetObject(exception, to_str(message).ptr());
  throw nb::python_error();
}

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

const Instance& Instance::of(const Given& given, nb::handle type) {
  if (!PyObject_TypeCheck(given.object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr()))) {
    given.refuse("a saccade." + class_name(type));
  }
  if (!nb::inst_ready(given.object)) {
    raise(PyExc_TypeError, fmt::format("this {}'s __init__ has not run", class_name(type)));
  }
  const auto& instance = *nb::inst_ptr<Instance>(given.object);
  if (instance.object.is_inherited()) refuse_inherited(class_name(type));
  return instance;
}

const Owned* Owned::of(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), kOwnedName) == 0) return nullptr;
  return static_cast<const Owned*>(PyCapsule_GetPointer(capsule.ptr(), kOwnedName));
}

nb::object Owned::capsule(const Owned& owned) {
  return nb::capsule(new Owned(owned), kOwnedName,
                     [](void* copy) noexcept { delete static_cast<Owned*>(copy); });
}

nb::object Call::adopt(nb::handle type, std::shared_ptr<void> object, Lock lock) {
  const bool constructs = target.is_valid() && self == nullptr;
  const nb::object made = constructs ? nb::borrow(target) : nb::inst_alloc(type);
  // Other threads may be using what the first __init__ made.
  if (nb::inst_ready(made)) {
    raise(PyExc_TypeError, fmt::format("this {}'s __init__ has already run", class_name(type)));
  }
  const bool is_part = self != nullptr && lock == Lock::shared;
  const auto family = is_part ? self->shared_family() : std::make_shared<Family>();
  if (!is_part) family->device = device;
  new (nb::inst_ptr<Instance>(made)) Instance{Held(std::move(object)), Held(family)};
  nb::inst_mark_ready(made);
  return constructs ? nb::none() : made;
}

std::unique_lock<std::mutex> Call::prepare() {
  if (awaits_default_stream) wait_for_default_stream(*device);
  return self != nullptr ? std::unique_lock(self->shared_family()->mutex)
                         : std::unique_lock<std::mutex>();
}

}  // namespace saccade::python

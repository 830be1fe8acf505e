#include "convert.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

namespace saccade::python {
namespace {

/// Replaces the TypeError that a function of Python's has just raised.
[[noreturn]] void refuse_type(const Given& given, std::string_view wanted) {
  if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
  PyErr_Clear();
  given.refuse(wanted);
}

}  // namespace

long long load_integer(const Given& given, long long least, long long most) {
  const nb::object index = nb::steal(PyNumber_Index(given.object.ptr()));
  if (!index.is_valid()) refuse_type(given, "an integer");
  int overflow = 0;
  const long long value = PyLong_AsLongLongAndOverflow(index.ptr(), &overflow);
  if (overflow != 0 || value < least || value > most) {
    given.refuse(fmt::format("an integer from {} to {}", least, most), PyExc_ValueError);
  }
  return value;
}

double load_real(const Given& given) {
  const double value = PyFloat_AsDouble(given.object.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) refuse_type(given, "a number");
  return value;
}

double widen(float value) {
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.begin(), text.end(), value).ptr;
  double widened = value;
  std::from_chars(text.data(), end, widened);
  return widened;
}

bool Convert<bool>::load(const Given& given, Call& /*call*/) {
  for (const bool value : {false, true}) {
    if (given.object.equal(nb::bool_(value))) return value;
  }
  given.refuse("True or False");
}

std::string load_text(const Given& given) {
  if (!nb::isinstance<nb::str>(given.object)) given.refuse("a str");
  // This undoes to_str(), which keeps the bytes of a path that is not UTF-8.
  return nb::borrow<nb::bytes>(checked(PyUnicode_EncodeFSDefault(given.object.ptr()))).c_str();
}

std::filesystem::path Convert<std::filesystem::path>::load(const Given& given, Call& /*call*/) {
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(given.object.ptr(), &encoded) == 0) refuse_type(given, "a path");
  return nb::steal<nb::bytes>(encoded).c_str();
}

nb::list load_list(const Given& given, std::string_view item_type) {
  PyObject* list = PySequence_List(given.object.ptr());
  if (list == nullptr) refuse_type(given, fmt::format("a list of {}", item_type));
  return nb::steal<nb::list>(list);
}

Matrix4 to_matrix(const Pose& pose) {
  const auto& [r, t] = pose;
  return {r[0], r[1], r[2], t[0], r[3], r[4], r[5], t[1], r[6], r[7], r[8], t[2], 0, 0, 0, 1};
}

Pose to_pose(const Matrix4& matrix, std::string_view name) {
  const Matrix4& m = matrix;
  // A transposed pose would otherwise pass, without its translation. NaN marks a lost frame.
  constexpr double kTolerance = 1e-4;
  if (std::hypot(m[12], m[13], m[14]) + std::abs(m[15] - 1) > kTolerance && std::isfinite(m[0])) {
    throw InvalidArgument(fmt::format("the last row of {} is {}, {}, {}, {}; give 0, 0, 0, 1", name,
                                      m[12], m[13], m[14], m[15]));
  }
  return {{m[0], m[1], m[2], m[4], m[5], m[6], m[8], m[9], m[10]}, {m[3], m[7], m[11]}};
}

Device Convert<Device>::load(const Given& given, Call& call) {
  call.device = std::static_pointer_cast<const OpenDevice>(
      Instance::of(given, class_of<OpenDevice>).object.object());
  return static_cast<const Device&>(*call.device);
}

}  // namespace saccade::python

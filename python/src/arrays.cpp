#include "arrays.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_22_API_VERSION
#include <fmt/core.h>
#include <nanobind/ndarray.h>
#include <numpy/arrayobject.h>

#include <algorithm>
#include <climits>
#include <optional>

#include "saccade/error.hpp"
#include "streams.hpp"

namespace saccade::python {
namespace {

using nb::dlpack::dtype_code;

struct ScalarInfo {
  const char* name;
  char kind;  // As NumPy spells it.
  int bytes;
  dtype_code code;
  PyObject* dtype = nullptr;
};

// In the order of Scalar.
std::array<ScalarInfo, 10> scalars{{{"bool", 'b', 1, dtype_code::Bool},
                                    {"int8", 'i', 1, dtype_code::Int},
                                    {"uint8", 'u', 1, dtype_code::UInt},
                                    {"int16", 'i', 2, dtype_code::Int},
                                    {"uint16", 'u', 2, dtype_code::UInt},
                                    {"int32", 'i', 4, dtype_code::Int},
                                    {"uint32", 'u', 4, dtype_code::UInt},
                                    {"float32", 'f', 4, dtype_code::Float},
                                    {"float64", 'f', 8, dtype_code::Float},
                                    {"keypoint_dtype", 'V', 28, dtype_code::Complex}}};

const ScalarInfo& info(Scalar scalar) { return scalars[static_cast<int>(scalar)]; }

/// A new reference, since NumPy's constructors take one.
PyArray_Descr* new_dtype(Scalar scalar) {
  return reinterpret_cast<PyArray_Descr*>(Py_NewRef(info(scalar).dtype));
}

nb::dlpack::dtype dlpack_dtype(Scalar scalar) {
  return {static_cast<std::uint8_t>(info(scalar).code),
          static_cast<std::uint8_t>(8 * info(scalar).bytes), 1};
}

std::size_t element_bytes(Element element) {
  return info(element.scalar).bytes * std::max(element.rows, 1) * std::max(element.columns, 1);
}

/// Axes, with strides in bytes.
struct Axes {
  static constexpr int kMost = 4;
  int count = 0;
  std::array<npy_intp, kMost> lengths{};
  std::array<npy_intp, kMost> strides{};
};

Axes axes_of(const Array& array, Element element, Extent extent) {
  Axes axes;
  if (extent != Extent::single) axes.lengths[axes.count++] = array.height;
  if (extent == Extent::image) axes.lengths[axes.count++] = array.width;
  if (element.rows > 0) axes.lengths[axes.count++] = element.rows;
  if (element.columns > 0) axes.lengths[axes.count++] = element.columns;
  npy_intp stride = info(element.scalar).bytes;
  for (int axis = axes.count - 1; axis >= 0; --axis) {
    axes.strides[axis] = stride;
    stride *= axes.lengths[axis];
  }
  if (array.stride_bytes != 0) axes.strides[0] = array.stride_bytes;
  return axes;
}

/// The rows of an array of the right shape, or nothing if the library cannot read it as it lies.
std::optional<Array> as_rows(const void* data, const Axes& axes, Element element, Extent extent) {
  Array array{data};
  if (extent != Extent::single) array.height = axes.lengths[0];
  if (extent == Extent::image) array.width = axes.lengths[1];
  if (array.height == 0 || array.width == 0) return array;
  const Axes packed = axes_of(array, element, extent);
  if (extent == Extent::image && axes.strides[0] > packed.strides[0] &&
      axes.strides[0] % element_bytes(element) == 0 && array.height > 1) {
    array.stride_bytes = axes.strides[0];
  }
  for (int axis = array.stride_bytes != 0 ? 1 : 0; axis < axes.count; ++axis) {
    if (axes.lengths[axis] > 1 && axes.strides[axis] != packed.strides[axis]) return {};
  }
  const std::size_t alignment = element.scalar == Scalar::keypoint ? 4 : info(element.scalar).bytes;
  if (reinterpret_cast<std::uintptr_t>(data) % alignment != 0) return {};
  return array;
}

bool has_shape(std::span<const npy_intp> shape, Element element, Extent extent) {
  const Axes wanted = axes_of({}, element, extent);
  const int outer = static_cast<int>(extent);
  return std::ssize(shape) == wanted.count &&
         std::equal(shape.begin() + outer, shape.end(), wanted.lengths.begin() + outer);
}

std::string shape_text(const std::vector<std::string>& axes) {
  std::string text;
  for (const std::string& axis : axes) text += (text.empty() ? "" : ", ") + axis;
  return fmt::format("({}{})", text, axes.size() == 1 ? "," : "");
}

/// What a caller asks of an array.
struct Request {
  const Given& given;
  std::span<const Element> choices;
  Extent extent;

  [[nodiscard]] std::string text() const {
    std::string text;
    for (const Element& element : choices) {
      std::vector<std::string> axes;
      if (extent == Extent::list) axes = {"count"};
      if (extent == Extent::image) axes = {"rows", "columns"};
      if (element.rows > 0) axes.push_back(std::to_string(element.rows));
      if (element.columns > 0) axes.push_back(std::to_string(element.columns));
      text += fmt::format("{} {} {}", text.empty() ? "an array of" : " or",
                          info(element.scalar).name, shape_text(axes));
    }
    return text;
  }

  /// `is_scalar` tells whether the array has a dtype, and `dtype` names the one that it has.
  template <class IsScalar, class Dtype>
  [[nodiscard]] std::size_t choose(std::span<const npy_intp> shape, const IsScalar& is_scalar,
                                   const Dtype& dtype) const {
    PyObject* exception = PyExc_TypeError;
    for (std::size_t choice = 0; choice < choices.size(); ++choice) {
      if (!is_scalar(choice)) continue;
      exception = PyExc_ValueError;
      if (!has_shape(shape, choices[choice], extent)) continue;
      check_size(shape);
      return choice;
    }
    std::vector<std::string> axes;
    for (const npy_intp length : shape) axes.push_back(std::to_string(length));
    raise(exception, fmt::format("{} is an array of {} {}; give {}", given.name, dtype(),
                                 shape_text(axes), text()));
  }

  /// Before any copy, since a broadcast array can have any size. Each job has a lower limit.
  void check_size(std::span<const npy_intp> shape) const {
    double size = 1;
    for (const npy_intp length : shape) size *= static_cast<double>(std::max<npy_intp>(length, 1));
    if (size > INT_MAX) {
      throw LimitExceeded(
          fmt::format("{} has {} values; the limit is {}", given.name, size, INT_MAX));
    }
  }
};

Axes copy_axes(std::span<const npy_intp> shape, const npy_intp* strides, npy_intp unit) {
  Axes axes{static_cast<int>(shape.size())};
  for (int axis = 0; axis < axes.count; ++axis) {
    axes.lengths[axis] = shape[axis];
    axes.strides[axis] = strides[axis] * unit;
  }
  return axes;
}

LoadedArray load_numpy(nb::handle object, const Request& request, Call& call) {
  auto* array = reinterpret_cast<PyArrayObject*>(object.ptr());
  const std::span<const npy_intp> shape(PyArray_DIMS(array), PyArray_NDIM(array));
  if (request.extent == Extent::list && shape.size() == 1 && shape[0] == 0) return {{nullptr, 0}};
  PyArray_Descr* dtype = PyArray_DESCR(array);
  const auto is_exactly = [&](Scalar scalar) {
    if (scalar != Scalar::keypoint) {
      return dtype->kind == info(scalar).kind && PyArray_ITEMSIZE(array) == info(scalar).bytes;
    }
    return PyArray_EquivTypes(dtype, reinterpret_cast<PyArray_Descr*>(info(scalar).dtype)) != 0;
  };
  const auto is_scalar = [&](std::size_t choice) {
    const Scalar scalar = request.choices[choice].scalar;
    if (is_exactly(scalar)) return true;
    const bool may_cast = request.extent != Extent::image && choice + 1 == request.choices.size();
    const std::string_view kinds = scalar == Scalar::keypoint ? ""
                                   : info(scalar).kind == 'f' ? "iuf"
                                                              : "iu";
    return may_cast && kinds.find(dtype->kind) != std::string_view::npos;
  };
  const auto dtype_name = [&] {
    return std::string(nb::str(nb::getattr(object, "dtype")).c_str());
  };
  const std::size_t choice = request.choose(shape, is_scalar, dtype_name);
  const Element element = request.choices[choice];
  const auto rows_of = [&](PyArrayObject* source) {
    const Axes axes = copy_axes({PyArray_DIMS(source), shape.size()}, PyArray_STRIDES(source), 1);
    return as_rows(PyArray_DATA(source), axes, element, request.extent);
  };
  if (is_exactly(element.scalar) && PyArray_ISNOTSWAPPED(array)) {
    if (const std::optional<Array> rows = rows_of(array)) return {*rows, choice};
  }
  constexpr int kPackedCopy =
      NPY_ARRAY_CARRAY | NPY_ARRAY_ENSURECOPY | NPY_ARRAY_FORCECAST | NPY_ARRAY_ENSUREARRAY;
  const nb::handle copy =
      call.hold(checked(PyArray_FromArray(array, new_dtype(element.scalar), kPackedCopy)));
  return {rows_of(reinterpret_cast<PyArrayObject*>(copy.ptr())).value(), choice};
}

/// A result in the GPU's memory.
struct CudaArray {
  const void* data;
  Scalar scalar;
  Axes axes;
  nb::object owner;

  [[nodiscard]] int device_index() const { return Owned::of(owner)->open_device()->options.index; }

  [[nodiscard]] nb::object tensor(nb::handle keeper) const {
    if (Owned::of(owner)->value.is_inherited()) refuse_inherited("CudaArray");
    std::array<std::size_t, Axes::kMost> shape{};
    std::copy(axes.lengths.begin(), axes.lengths.end(), shape.begin());
    return nb::ndarray<nb::array_api>(const_cast<void*>(data), axes.count, shape.data(), keeper,
                                      nullptr, dlpack_dtype(scalar), nb::device::cuda::value,
                                      device_index())
        .cast(nb::rv_policy::reference);
  }
};

/// The consumer may let go while its kernels are still queued, on streams that may be gone by
/// then. The memory must not return to its pool before they have run.
void end_loan(void* capsule) noexcept {
  const nb::object owner = nb::steal(static_cast<PyObject*>(capsule));
  const Owned& owned = *Owned::of(owner);
  if (is_exiting() || owned.value.is_inherited()) return;
  const Visit visit;
  const nb::gil_scoped_release release;
  wait_for_all_streams(*owned.open_device());
}

/// Every call has finished its work when it returns, so the consumer's stream need not wait.
nb::object lend(const CudaArray& array, const nb::kwargs& keywords) {
  const Visit visit;
  return array.tensor(nb::capsule(array.owner.inc_ref().ptr(), end_loan))
      .attr("__dlpack__")(**keywords);
}

void check_gpu(const Request& request, int index, const Call& call) {
  const std::string_view name = request.given.name;
  if (request.extent != Extent::image || !call.device || call.device->backend() != Backend::cuda) {
    const std::string reader =
        request.extent != Extent::image || !call.device
            ? "this argument"
            : fmt::format("the {} back end", to_string(call.device->backend()));
    raise(PyExc_ValueError,
          fmt::format("{} is on cuda:{}, but {} needs host memory; copy it there, as with .cpu()",
                      name, index, reader));
  }
  if (index != call.device->options.index) {
    raise(PyExc_ValueError,
          fmt::format("{} is on cuda:{}, but the Device is cuda:{}; move it there", name, index,
                      call.device->options.index));
  }
}

/// Has the producer order its work before the Device's stream, or before the default one.
nb::object borrow_tensor(nb::handle producer, Call& call) {
  if (nb::isinstance<CudaArray>(producer)) {
    const auto& array = nb::cast<const CudaArray&>(producer);
    return array.tensor(array.owner);
  }
  constexpr std::uintptr_t kDefaultStream = 1;
  const auto stream = reinterpret_cast<std::uintptr_t>(call.device->options.cuda_stream);
  call.awaits_default_stream = stream == 0;
  // PyTorch exports only from the current GPU.
  nb::object capsule;
  with_current_gpu(*call.device, [&] {
    capsule =
        producer.attr("__dlpack__")(nb::arg("stream") = stream == 0 ? kDefaultStream : stream);
  });
  return capsule;
}

std::string dlpack_name(nb::dlpack::dtype dtype) {
  constexpr std::array kNames{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  return fmt::format("{}{}", dtype.code < kNames.size() ? kNames[dtype.code] : "float", dtype.bits);
}

LoadedArray load_cuda(nb::handle object, const Request& request, Call& call) {
  using Tensor = nb::ndarray<nb::ro>;
  auto owned = std::make_unique<Tensor>(nb::cast<Tensor>(borrow_tensor(object, call), false));
  const Tensor& tensor = *owned;
  call.hold(
      nb::capsule(owned.release(), [](void* held) noexcept { delete static_cast<Tensor*>(held); }));

  const std::span<const npy_intp> shape(tensor.shape_ptr(), tensor.ndim());
  const auto is_scalar = [&](std::size_t choice) {
    return tensor.dtype() == dlpack_dtype(request.choices[choice].scalar);
  };
  const std::size_t choice =
      request.choose(shape, is_scalar, [&] { return dlpack_name(tensor.dtype()); });
  const Axes axes = copy_axes(shape, tensor.stride_ptr(), static_cast<npy_intp>(tensor.itemsize()));
  std::optional<Array> rows = as_rows(tensor.data(), axes, request.choices[choice], request.extent);
  if (!rows) {
    raise(PyExc_ValueError,
          fmt::format("{} is on the GPU with steps of {} bytes between rows and {} between "
                      "columns; give rows with no gaps, as .contiguous() does",
                      request.given.name, axes.strides[0], axes.strides[1]));
  }
  rows->memory = Memory::cuda;
  return {*rows, choice};
}

nb::object numpy_function(const char* name) { return nb::module_::import_("numpy").attr(name); }

LoadedArray load_dlpack(nb::handle object, const Request& request, Call& call) {
  const nb::object place = object.attr("__dlpack_device__")();
  const int kind = nb::cast<int>(place[0]);
  if (kind == nb::device::cpu::value || kind == nb::device::cuda_host::value) {
    return load_numpy(call.hold(numpy_function("from_dlpack")(object)), request, call);
  }
  if (kind != nb::device::cuda::value && kind != nb::device::cuda_managed::value) {
    raise(PyExc_ValueError, fmt::format("{} is on a device of DLPack's type {}; give one in host "
                                        "memory or on CUDA",
                                        request.given.name, kind));
  }
  check_gpu(request, nb::cast<int>(place[1]), call);
  return load_cuda(object, request, call);
}

}  // namespace

void define_arrays(nb::module_& module) {
  if (_import_array() < 0) throw nb::python_error();
  const nb::object dtype = numpy_function("dtype");
  nb::list fields;
  for (const char* name : {"x", "y", "size", "angle", "response"}) {
    fields.append(nb::make_tuple(name, "float32"));
  }
  for (const char* name : {"octave", "sign"}) fields.append(nb::make_tuple(name, "int32"));
  for (ScalarInfo& scalar : scalars) {
    scalar.dtype = (scalar.kind == 'V' ? dtype(fields) : dtype(scalar.name)).release().ptr();
  }
  module.attr(info(Scalar::keypoint).name) = nb::handle(info(Scalar::keypoint).dtype);

  nb::class_<CudaArray>(module, "CudaArray",
                        "A result in the GPU's memory, for torch.from_dlpack or cupy.from_dlpack.")
      .def_prop_ro(
          "shape",
          [](const CudaArray& array) {
            nb::list lengths;
            for (int axis = 0; axis < array.axes.count; ++axis)
              lengths.append(array.axes.lengths[axis]);
            return nb::tuple(lengths);
          },
          nb::sig("def shape(self) -> tuple[int, ...]"))
      .def("__dlpack__", lend, nb::sig("def __dlpack__(self, **keywords: Any) -> Any"))
      .def(
          "__dlpack_device__",
          [](const CudaArray& array) {
            return nb::make_tuple(nb::device::cuda::value, array.device_index());
          },
          nb::sig("def __dlpack_device__(self) -> tuple[int, int]"))
      .def(
          "__reduce__",
          [](nb::handle) {
            throw nb::type_error("a CudaArray does not pickle, but its result does");
          },
          nb::sig("def __reduce__(self) -> Any"));
}

LoadedArray load_array(const Given& given, std::span<const Element> choices, Extent extent,
                       Call& call) {
  const Request request{given, choices, extent};
  nb::handle object = given.object;
  if (PyArray_Check(object.ptr())) return load_numpy(object, request, call);
  if (nb::hasattr(object, "_array_for")) {
    const bool on_cuda = call.device && call.device->backend() == Backend::cuda;
    object = call.hold(object.attr("_array_for")(on_cuda));
    if (PyArray_Check(object.ptr())) return load_numpy(object, request, call);
  }
  if (nb::hasattr(object, "__dlpack_device__")) {
    try {
      return load_dlpack(object, request, call);
    } catch (nb::python_error& error) {
      if (!error.matches(PyExc_BufferError) && !error.matches(PyExc_RuntimeError)) throw;
      const nb::str dtype(nb::getattr(object, "dtype", nb::str("unknown")));
      raise(PyExc_TypeError,
            fmt::format("{}, whose dtype is {}, cannot be read ({}); give {}", given.name,
                        dtype.c_str(), nb::str(error.value()).c_str(), request.text()));
    }
  }
  object = call.hold(checked(PyArray_FROM_O(object.ptr())));
  if (PyArray_NDIM(reinterpret_cast<PyArrayObject*>(object.ptr())) == 0)
    given.refuse(request.text());
  return load_numpy(object, request, call);
}

nb::object make_array(const Array& array, Element element, Extent extent, nb::handle owner) {
  const Axes axes = axes_of(array, element, extent);
  if (array.memory == Memory::cuda) {
    return nb::cast(CudaArray{array.data, element.scalar, axes, nb::borrow(owner)});
  }
  // With no data, NumPy allocates, and the array is then empty.
  nb::object result = checked(PyArray_NewFromDescr(
      &PyArray_Type, new_dtype(element.scalar), axes.count, axes.lengths.data(),
      array.data != nullptr ? axes.strides.data() : nullptr, const_cast<void*>(array.data),
      array.data != nullptr ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  auto* view = reinterpret_cast<PyArrayObject*>(result.ptr());
  if (array.data == nullptr) return result;
  if (!owner.is_valid()) return checked(PyArray_NewCopy(view, NPY_CORDER));
  if (PyArray_SetBaseObject(view, owner.inc_ref().ptr()) < 0) throw nb::python_error();
  return result;
}

std::string array_type(Scalar scalar) {
  const std::string_view name = scalar == Scalar::keypoint ? "void" : info(scalar).name;
  return fmt::format("NDArray[np.{}]", name);
}

}  // namespace saccade::python

// saccade._core: its errors, its Device, and the order of the rest.
#include "bind.hpp"

namespace saccade::python {

/// DeviceOptions::cuda_stream. A bare number is refused: the driver crashes on a wrong one.
template <>
struct Convert<void*> {
  static std::string type(Role /*role*/) { return "Any"; }
  static nb::object store(void* /*stream*/, nb::handle /*owner*/) { return nb::none(); }
  static void* load(const Given& given, Call& /*call*/) {
    if (given.object.is_none()) return nullptr;
    const nb::object handle =
        nb::module_::import_("saccade._records").attr("stream_handle")(given.object);
    if (handle.is_none()) given.refuse("a torch.cuda.Stream, a cupy.cuda.Stream or the like");
    return reinterpret_cast<void*>(nb::cast<std::uintptr_t>(handle));
  }
};

namespace {

template <class Exception>
nb::handle define_error(nb::module_& module, const std::string& name, nb::handle bases,
                        const char* doc) {
  PyObject* type =
      PyErr_NewExceptionWithDoc(("saccade." + name).c_str(), doc, bases.ptr(), nullptr);
  module.attr(name.c_str()) = checked(Py_XNewRef(type));
  const auto translate = [](const std::exception_ptr& thrown, void* python_type) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Exception& error) {
      PyErr_SetObject(static_cast<PyObject*>(python_type), to_str(error.what()).ptr());
    }
  };
  nb::register_exception_translator(translate, type);
  return type;
}

void define_errors(nb::module_& module) {
  const nb::handle error =
      define_error<Error>(module, "Error", PyExc_Exception, "The base of Saccade's exceptions.");
  const auto also = [&](nb::handle builtin) { return nb::make_tuple(error, builtin); };
  define_error<InvalidArgument>(module, "InvalidArgument", also(PyExc_ValueError),
                                "An option or an input that the call cannot work with.");
  define_error<BadFile>(module, "BadFile", also(PyExc_OSError),
                        "A file that is missing, cut short or not what its name promises.");
  define_error<DeviceFailure>(module, "DeviceFailure", also(PyExc_RuntimeError),
                              "No such back end, a driver's error, no memory or a full disk.");
  define_error<LimitExceeded>(module, "LimitExceeded", also(PyExc_ValueError),
                              "An input beyond one of the stated limits.");
}

const OpenDevice& device_of(const Call& call) {
  return *static_cast<const OpenDevice*>(call.self->object.object().get());
}

nb::object allocate_pinned(Call& call, std::span<const Given> given) {
  const nb::module_ numpy = nb::module_::import_("numpy");
  // It has the shape and the dtype, checked, and takes no memory.
  const nb::object model = numpy.attr("broadcast_to")(
      numpy.attr("zeros")(nb::tuple(), given[1].object), given[0].object);
  const auto bytes = nb::cast<std::size_t>(model.attr("nbytes"));
  const Held memory(call.run([&] { return device_of(call).allocate_pinned(bytes); }));
  const nb::object owner = Owned::capsule({memory, &typeid(void), call.self->object});
  return make_array({memory.object().get(), bytes}, {Scalar::uint8}, Extent::list, owner)
      .attr("view")(model.attr("dtype"))
      .attr("reshape")(model.attr("shape"));
}

nb::object reduce_device(Call& call, std::span<const Given> /*given*/) {
  const DeviceOptions& options = device_of(call).options;
  if (options.cuda_stream != nullptr)
    throw nb::type_error("a Device with a stream does not pickle");
  return nb::make_tuple(class_of<OpenDevice>, nb::make_tuple(give(options)));
}

}  // namespace

void define_device(nb::module_& module) {
  define_enum<Backend>(module, "Backend",
                       "'auto' takes the first of CUDA, an OpenCL GPU and the CPU that works.",
                       {{"automatic", Backend::automatic},
                        {"cuda", Backend::cuda},
                        {"opencl", Backend::opencl},
                        {"cpu", Backend::cpu}});
  define_record<DeviceOptions>(
      module, "DeviceOptions", "Which device to open.",
      {{"backend", &DeviceOptions::backend,
        "The back end to run on. One that is named runs, or raises DeviceFailure."},
       {"index", &DeviceOptions::index, "Which of the back end's devices to open, from 0."},
       {"threads", &DeviceOptions::threads,
        "The number of host threads, up to 1,024; 0 means one for each core. Results do not depend "
        "on it."},
       {"cuda_stream", &DeviceOptions::cuda_stream,
        "A PyTorch or CuPy stream to run on, which needs backend='cuda'. By default each object "
        "has its own."}});
  define_record<DeviceInfo>(
      module, "DeviceInfo", "A device that was found, or a back end that has none.",
      {{"backend", &DeviceInfo::backend, "The back end that it belongs to."},
       {"index", &DeviceInfo::index, "Its number within the back end, from 0."},
       {"name", &DeviceInfo::name, "Its name, which is empty if the back end has no device."},
       {"usable", &DeviceInfo::usable, "Whether asking for it by back end and index works."},
       {"note", &DeviceInfo::note, "Why 'auto' passes it over; empty if it would take it."}});
  define_function(module, "list_devices", {}, list_usable_devices,
                  "Every back end's devices, in the order in which 'auto' tries them.");

  Class<OpenDevice>(module, "Device",
                    "A GPU or a group of CPU threads. Any number of objects and threads may share "
                    "one. Unpickling opens it anew.")
      .init<DeviceOptions>({"options"})
      .property("backend", &Device::backend, "The back end that it runs on.")
      .property("name", &Device::name, "The GPU's or the processor's name.")
      .property("passed_over", &Device::passed_over,
                "Why 'auto' did not take a GPU, if it passed one over.")
      .property("threads", &Device::threads, "How many host threads it uses.");
  define(class_of<OpenDevice>, Kind::method, "allocate_pinned",
         "An array with undefined contents that this device reads at full speed: input kept there "
         "skips a copy.",
         {{{"shape", "int | tuple[int, ...]"}, {"dtype", "DTypeLike"}},
          "NDArray[Any]",
          allocate_pinned});
  nb::delattr(class_of<OpenDevice>, "__reduce__");
  define(class_of<OpenDevice>, Kind::method, "__reduce__", "", {{}, "Any", reduce_device});
}

}  // namespace saccade::python

NB_MODULE(_core, module) {  // NOLINT(readability-identifier-naming)
  using namespace saccade::python;
  // Classes stay referenced from C++ until the process ends.
  nb::set_leak_warnings(false);
  module.attr("__version__") = SACCADE_VERSION;
  watch_process();
  define_arrays(module);
  define_errors(module);
  define_device(module);
  define_features(module);
  define_fitting(module);
  define_stitching(module);
  define_flow(module);
  define_distance(module);
  define_slam(module);
  define_motion(module);
  define_stereo(module);
  define_files(module);
  define_odometry_run(module);
  define_pictures(module);
  if constexpr (SACCADE_FUSION != 0) define_scan(module);
}

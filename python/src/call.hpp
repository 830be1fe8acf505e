// One call from Python into the library, and what its results keep alive.
#pragma once

#include <mutex>
#include <string>
#include <typeinfo>
#include <vector>

#include "process.hpp"

namespace saccade::python {

/// An argument or a field, with the name that errors call it by.
struct Given {
  nb::handle object;
  std::string_view name;

  /// Raises `exception` with "NAME is VALUE; give WANTED".
  [[noreturn]] void refuse(std::string_view wanted, PyObject* exception = PyExc_TypeError) const;
};

/// The text may hold a path that is not UTF-8.
nb::object to_str(std::string_view text);
[[noreturn]] void raise(PyObject* exception, std::string_view message);
/// Takes over what a function of Python's C API returned, and throws if that failed.
nb::object checked(PyObject* result);

/// What an object shares with those that are part of it, such as a Slam with its volume.
struct Family {
  std::shared_ptr<const OpenDevice> device;  ///< Null for an object that has none.
  std::mutex mutex;  ///< One thread at a time may use the library's objects.
};

/// The C++ side of a Python object such as Orb.
struct Instance {
  Held object;
  Held family;

  /// Throws unless `given` is a `type` that is ready for use in this process.
  static const Instance& of(const Given& given, nb::handle type);
  [[nodiscard]] std::shared_ptr<Family> shared_family() const {
    return std::static_pointer_cast<Family>(family.object());
  }
};

/// A result that arrays point into. They keep it alive through a capsule.
struct Owned {
  Held value;
  const std::type_info* type;
  Held device;  ///< The OpenDevice that made it, or null.

  /// Null if `capsule` is anything else.
  static const Owned* of(nb::handle capsule);
  static nb::object capsule(const Owned& owned);
  [[nodiscard]] const OpenDevice* open_device() const {
    return static_cast<const OpenDevice*>(device.object().get());
  }
};

class Call {
 public:
  /// Keeps an object alive until the call ends.
  nb::handle hold(nb::object object) { return held_.emplace_back(std::move(object)); }

  [[nodiscard]] const std::vector<nb::object>& held() const { return held_; }

  /// Runs `work` without the GIL, alone on its object, once its CUDA input is ready.
  template <class Work>
  auto run(const Work& work) {
    const nb::gil_scoped_release release;
    const std::unique_lock lock = prepare();
    return work();
  }

  /// Whether an object that a method makes is part of its maker, or may be used beside it.
  enum class Lock { shared, own };
  /// Gives `object` to the Python object under construction, or else to a new one of `type`.
  nb::object adopt(nb::handle type, std::shared_ptr<void> object, Lock lock = Lock::shared);

  nb::handle target;               ///< The object of a method or a constructor.
  const Instance* self = nullptr;  ///< Its C++ side, which a constructor's lacks.
  /// That of the object, or the one among the arguments.
  std::shared_ptr<const OpenDevice> device;
  /// Whether the producer of some input has put it in order on CUDA's default stream.
  bool awaits_default_stream = false;

 private:
  std::unique_lock<std::mutex> prepare();

  Visit visit_;
  std::vector<nb::object> held_;
};

}  // namespace saccade::python

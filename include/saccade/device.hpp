// Where jobs run.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace saccade {

/// `automatic` takes the first of CUDA, an OpenCL GPU and the CPU that works. Any other value
/// runs on that back end or throws DeviceFailure.
enum class Backend { automatic, cuda, opencl, cpu };

/// "auto", "cuda", "opencl" or "cpu".
std::string_view to_string(Backend backend);

struct DeviceOptions {
  Backend backend = Backend::automatic;
  /// Which of the back end's devices, from 0. OpenCL's GPUs come before its other devices.
  int index = 0;
  /// Host threads, up to 1024; 0 means one for each core. Results do not depend on it.
  int threads = 0;
  /// A cudaStream_t of the caller's to run on. By default each object has a stream of its own.
  void* cuda_stream = nullptr;
};

/// A device that was found, or a back end that has none.
struct DeviceInfo {
  Backend backend = Backend::cpu;
  int index = 0;
  std::string name;     ///< Empty if the back end has no device.
  bool usable = false;  ///< Whether asking for it by back end and index works.
  std::string note;     ///< Why `automatic` passes it over; empty if it would take it.
};

/// Every back end's devices, in the order in which `automatic` tries them.
std::vector<DeviceInfo> list_devices();

namespace detail {
class DeviceContext;
}

/// A counted handle to a GPU or a group of CPU threads. Any number of objects and threads may
/// share one, and the objects keep it alive.
class Device {
 public:
  Device() : Device(DeviceOptions{}) {}
  explicit Device(const DeviceOptions& options);

  [[nodiscard]] Backend backend() const;
  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] int threads() const;

  /// Host memory that this device reads at full speed: input kept there skips a copy.
  [[nodiscard]] std::shared_ptr<void> allocate_pinned(std::size_t bytes) const;

 private:
  friend class detail::DeviceContext;
  std::shared_ptr<detail::DeviceContext> context_;
};

}  // namespace saccade

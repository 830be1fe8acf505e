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
  /// The back end to run on. Name one to get an exception, not a fallback, when it does not work.
  Backend backend = Backend::automatic;
  /// Which of the back end's devices to open, counted from 0 as in list_devices(). OpenCL's GPUs
  /// come before its other devices.
  int index = 0;
  /// The number of host threads, from 1 to 1,024, or 0 for one on each core. More make the CPU back
  /// end faster, though short jobs gain little past eight. Results do not depend on it.
  int threads = 0;
  /// A cudaStream_t of the caller's, on which all work is then queued in order with the caller's
  /// own. It needs Backend::cuda. By default each object has a stream of its own.
  void* cuda_stream = nullptr;
};

/// A device that was found, or a back end that has none.
struct DeviceInfo {
  /// The back end that the device belongs to.
  Backend backend = Backend::cpu;
  /// The device's number within its back end, as DeviceOptions::index takes it.
  int index = 0;
  /// The GPU's or the processor's name. It is empty if the back end has no device.
  std::string name;
  /// Whether asking for the device by back end and index works.
  bool usable = false;
  /// Why `automatic` passes the device over. It is empty if `automatic` would take it.
  std::string note;
};

/// Every back end's devices, in the order in which `automatic` tries them.
std::vector<DeviceInfo> list_devices();

namespace detail {
/// A reference-counted handle to a GPU or a group of CPU threads. Any number of objects and threads
/// may share one, and the objects keep it alive.
class DeviceContext;
}  // namespace detail

/// A counted handle to a GPU or a group of CPU threads. Any number of objects and threads may
/// share one, and the objects keep it alive.
class Device {
 public:
  Device() : Device(DeviceOptions{}) {}
  explicit Device(const DeviceOptions& options);

  /// The back end that was opened, which is never `automatic`.
  [[nodiscard]] Backend backend() const;
  /// The GPU's or the processor's name.
  [[nodiscard]] const std::string& name() const;
  /// If `automatic` passed over a GPU, one line that says why and what to do. Otherwise it is
  /// empty.
  [[nodiscard]] const std::string& passed_over() const;
  /// The number of host threads in use.
  [[nodiscard]] int threads() const;

  /// Allocates pinned (page-locked) host memory, which this device reads at full speed: input kept
  /// there skips a staging copy.
  [[nodiscard]] std::shared_ptr<void> allocate_pinned(std::size_t bytes) const;

 private:
  friend class detail::DeviceContext;
  std::shared_ptr<detail::DeviceContext> context_;
};

}  // namespace saccade

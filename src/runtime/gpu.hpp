// What a GPU API must provide. Jobs use it through Buffer and Plan, and never ask which it is.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/program.hpp"
#include "saccade/error.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

/// Device memory, as a CUdeviceptr or a cl_mem, freed with its last owner.
using DeviceMemory = std::shared_ptr<void>;

/// The memory behind a Buffer. `version` changes when it is replaced, so that plans can follow.
struct Storage {
  DeviceMemory memory;
  std::size_t bytes = 0;
  int version = 0;
  /// If set, kernels read these bytes, which an upload has lent, in place of `memory`.
  const void* lent = nullptr;
};

/// Rows of bytes in the caller's memory. On the device they lie end to end.
struct Rows {
  const void* data = nullptr;
  std::size_t row_bytes = 0;
  std::size_t count = 1;
  std::size_t stride_bytes = 0;
  Memory memory = Memory::host;

  [[nodiscard]] std::size_t bytes() const { return row_bytes * count; }
  [[nodiscard]] bool contiguous() const { return count == 1 || stride_bytes == row_bytes; }

  /// Lays rows in host memory end to end.
  void copy_to(void* packed) const {
    for (std::size_t row = 0; row < count; ++row) {
      std::memcpy(static_cast<std::byte*>(packed) + row * row_bytes,
                  static_cast<const std::byte*>(data) + row * stride_bytes, row_bytes);
    }
  }
};

/// One of many arrays that go into one buffer.
struct Piece {
  Rows rows;
  std::size_t offset = 0;  ///< Its byte offset in the buffer. A multiple of 16 is fastest.
};

inline constexpr int kMaxPieces = 256;

/// A launch's grid: the number of groups, and the work-items in each. `items` is a multiple of 32,
/// and at most 256. A program that was built for smaller groups gets only kGroupSize.
struct Shape {
  int groups = 1;
  int items = 256;
  /// Whether the kernel goes by global_id() alone, so that smaller groups must be more.
  bool is_flat = false;
};

/// A plan as it was recorded: all uploads, then the launches in order, then all downloads.
struct Steps {
  struct Upload {
    std::shared_ptr<Storage> to;
    const Rows* changing_from = nullptr;  ///< If set, looked at anew on every run.
    Rows fixed_from;
    bool may_lend = false;

    [[nodiscard]] const Rows& from() const {
      return changing_from != nullptr ? *changing_from : fixed_from;
    }
  };
  struct Gather {
    std::shared_ptr<Storage> to;
    const std::vector<Piece>* pieces = nullptr;  ///< Looked at anew on every run.
    bool may_lend = false;
  };
  struct Argument {
    std::shared_ptr<Storage> buffer;  ///< Null for a plain value.
    std::vector<std::byte> value;
  };
  struct Launch {
    const Program* program = nullptr;
    const char* kernel = nullptr;
    Shape shape;
    std::vector<Argument> arguments;
  };
  struct Download {
    std::shared_ptr<Storage> from;
    const std::span<std::byte>* changing_to = nullptr;  ///< If set, looked at anew on every run.
    std::span<std::byte> fixed_to;

    [[nodiscard]] std::span<std::byte> to() const {
      return changing_to != nullptr ? *changing_to : fixed_to;
    }
  };

  std::vector<Upload> uploads;
  std::vector<Gather> gathers;
  std::vector<Launch> launches;
  std::vector<Download> downloads;
};

/// Steps bound to one API and to the buffers' present memory.
class Executable {
 public:
  virtual ~Executable() = default;
  /// Submits the steps and waits for them.
  virtual void run() = 0;
};

/// An ordered stream of work. Each call has finished when it returns.
class Queue {
 public:
  virtual ~Queue() = default;
  virtual void write(const Storage& to, const void* from, std::size_t bytes) = 0;
  virtual void read(void* to, const Storage& from, std::size_t bytes) = 0;
  virtual void copy(const Storage& to, const Storage& from, std::size_t bytes) = 0;
  virtual void fill(const Storage& to, unsigned char byte) = 0;
  /// `steps` and this queue must outlive the result.
  virtual std::unique_ptr<Executable> prepare(const Steps& steps) = 0;
};

/// What a device has been asked to do, for tests of the steady state, leaks and shortages.
struct GpuCounters {
  std::atomic<long> allocations = 0;
  /// The allocation that brings their count to this is refused, as if the memory had run out.
  std::atomic<long> refused_allocation = 0;
  std::atomic<long> live_bytes = 0;
  std::atomic<long> submissions = 0;
  std::atomic<long> waits = 0;
};

/// One GPU. Any thread may call it; what it hands out keeps it alive.
class Gpu {
 public:
  virtual ~Gpu() = default;
  virtual DeviceMemory allocate(std::size_t bytes) = 0;
  virtual std::shared_ptr<void> allocate_pinned(std::size_t bytes) = 0;
  virtual std::shared_ptr<Queue> create_queue() = 0;
  [[nodiscard]] virtual int compute_units() const = 0;
  /// Where a kernel can read rows that are in this GPU's memory; 0 for rows that need an upload.
  virtual std::uint64_t address_in_place(const Rows& /*rows*/) { return 0; }
  GpuCounters& counters() { return counters_; }

 protected:
  void count_allocation() {
    if (++counters_.allocations == counters_.refused_allocation) {
      throw DeviceFailure("the device is out of memory");
    }
  }

 private:
  GpuCounters counters_;
};

}  // namespace saccade::detail

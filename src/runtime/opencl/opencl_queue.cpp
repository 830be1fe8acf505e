// Work on OpenCL. It has no graphs, so a plan is a list of kernels with their arguments bound.
#include <algorithm>
#include <cstring>

#include "runtime/opencl/opencl_gpu.hpp"
#include "runtime/pinned_staging.hpp"
#include "runtime/staging_copies.hpp"

namespace saccade::detail {
namespace {

cl_mem handle(const Storage& storage) { return static_cast<cl_mem>(storage.memory.get()); }

class OpenClQueue : public Queue {
 public:
  explicit OpenClQueue(std::shared_ptr<OpenClGpu> gpu)
      : gpu_(std::move(gpu)), queue_(gpu_->create_command_queue()) {}

  void write(const Storage& to, const void* from, std::size_t bytes) override {
    start_write(to, from, bytes);
    wait();
  }
  void read(void* to, const Storage& from, std::size_t bytes) override {
    start_read(to, from, bytes);
    wait();
  }
  void copy(const Storage& to, const Storage& from, std::size_t bytes) override {
    check(opencl().clEnqueueCopyBuffer(queue_.get(), handle(from), handle(to), 0, 0, bytes, 0,
                                       nullptr, nullptr),
          "copy a buffer");
    wait();
  }
  void fill(const Storage& to, unsigned char byte) override {
    check(opencl().clEnqueueFillBuffer(queue_.get(), handle(to), &byte, 1, 0, to.bytes, 0, nullptr,
                                       nullptr),
          "fill a buffer");
    wait();
  }
  std::unique_ptr<Executable> prepare(const Steps& steps) override;

  void start_write(const Storage& to, const void* from, std::size_t bytes, std::size_t offset = 0) {
    if (bytes == 0) return;
    check(opencl().clEnqueueWriteBuffer(queue_.get(), handle(to), CL_FALSE, offset, bytes, from, 0,
                                        nullptr, nullptr),
          "write a buffer");
  }
  void start_read(void* to, const Storage& from, std::size_t bytes) {
    if (bytes == 0) return;
    check(opencl().clEnqueueReadBuffer(queue_.get(), handle(from), CL_FALSE, 0, bytes, to, 0,
                                       nullptr, nullptr),
          "read a buffer");
  }
  void start_kernel(cl_kernel kernel, Shape shape, cl_event* outcome) {
    const std::size_t items = shape.items;
    const std::size_t all_items = items * shape.groups;
    check(opencl().clEnqueueNDRangeKernel(queue_.get(), kernel, 1, nullptr, &all_items, &items, 0,
                                          nullptr, outcome),
          "launch a kernel");
  }
  void wait() {
    ++gpu_->counters().waits;
    check_opencl(opencl().clFinish(queue_.get()), "finish its work");
  }

 private:
  void check(cl_int status, std::string_view action) {
    ++gpu_->counters().submissions;
    // Earlier commands may still be reading memory that the caller frees after an exception.
    if (status != CL_SUCCESS) opencl().clFinish(queue_.get());
    check_opencl(status, action);
  }

  std::shared_ptr<OpenClGpu> gpu_;
  Owned<cl_command_queue> queue_;
};

class OpenClPlan : public Executable {
 public:
  OpenClPlan(OpenClGpu& gpu, OpenClQueue& queue, const Steps& steps)
      : gpu_(gpu),
        queue_(queue),
        steps_(steps),
        upload_staging_(steps.uploads.size()),
        gather_staging_(steps.gathers.size()),
        download_staging_(steps.downloads.size()),
        download_targets_(steps.downloads.size()) {
    for (const Steps::Launch& launch : steps.launches) kernels_.push_back(bind(gpu, launch));
  }

  void run() override {
    // Whatever can throw comes before the first command that reads the caller's memory.
    queue_uploads();
    for (std::size_t index = 0; index < download_targets_.size(); ++index) {
      const std::span<std::byte> to = steps_.downloads[index].to();
      // A read into pageable memory would be a wait of its own.
      download_targets_[index] = gpu_.is_pinned(to.data(), to.size())
                                     ? static_cast<void*>(to.data())
                                     : download_staging_[index].room_for(gpu_, to.size());
    }
    copies_.run(gpu_.host_threads());

    for (const Write& write : writes_) {
      queue_.start_write(*write.to, write.from, write.bytes, write.offset);
    }
    std::vector<Owned<cl_event>> outcomes(has_run_ ? 0 : kernels_.size());
    for (std::size_t index = 0; index < kernels_.size(); ++index) {
      cl_event outcome = nullptr;
      queue_.start_kernel(kernels_[index].handle.get(), kernels_[index].shape,
                          has_run_ ? nullptr : &outcome);
      if (outcome != nullptr) outcomes[index].reset(outcome);
    }
    for (std::size_t index = 0; index < download_targets_.size(); ++index) {
      const Steps::Download& download = steps_.downloads[index];
      queue_.start_read(download_targets_[index], *download.from, download.to().size());
    }
    queue_.wait();
    check_outcomes(outcomes);
    has_run_ = true;
    for (std::size_t index = 0; index < download_targets_.size(); ++index) {
      const std::span<std::byte> to = steps_.downloads[index].to();
      if (!to.empty() && download_targets_[index] != to.data()) {
        std::memcpy(to.data(), download_targets_[index], to.size());
      }
    }
  }

 private:
  /// A driver stages a smaller upload more quickly itself.
  static constexpr std::size_t kMinStagedBytes = 2 << 20;

  struct Write {
    const Storage* to;
    std::size_t offset;
    const void* from;
    std::size_t bytes;
  };

  struct BoundKernel {
    Owned<cl_kernel> handle;
    Shape shape;
  };

  static BoundKernel bind(OpenClGpu& gpu, const Steps::Launch& launch) {
    const BuiltProgram& program = gpu.programs().built(*launch.program);
    Owned<cl_kernel> kernel =
        create_opencl(fmt::format("find the kernel {}", launch.kernel), opencl().clCreateKernel,
                      program.handle.get(), launch.kernel);
    cl_uint position = 0;
    for (const Steps::Argument& argument : launch.arguments) {
      cl_mem memory = argument.buffer ? handle(*argument.buffer) : nullptr;
      const auto bytes =
          argument.buffer ? std::as_bytes(std::span(&memory, 1)) : std::span(argument.value);
      check_opencl(opencl().clSetKernelArg(kernel.get(), position++, bytes.size(), bytes.data()),
                   "bind a kernel's argument");
    }
    Shape shape = launch.shape;
    shape.items = std::min(shape.items, program.group_size);
    if (shape.is_flat) shape.groups *= launch.shape.items / shape.items;
    return {std::move(kernel), shape};
  }

  // A driver may compile a kernel at its first launch, and tell only its event of a failure.
  // Events cost time, so later runs go without.
  void check_outcomes(const std::vector<Owned<cl_event>>& outcomes) const {
    for (std::size_t index = 0; index < outcomes.size(); ++index) {
      cl_int state = CL_COMPLETE;
      check_opencl(opencl().clGetEventInfo(outcomes[index].get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                           sizeof(state), &state, nullptr),
                   "tell how a kernel ended");
      if (state >= CL_COMPLETE) continue;
      check_opencl(state, fmt::format("run the kernel {}", steps_.launches[index].kernel));
    }
  }

  void queue_uploads() {
    copies_.clear();
    writes_.clear();
    for (std::size_t index = 0; index < steps_.uploads.size(); ++index) {
      const Steps::Upload& upload = steps_.uploads[index];
      queue_upload({upload.from()}, *upload.to, upload_staging_[index], upload.from().bytes());
    }
    for (std::size_t index = 0; index < steps_.gathers.size(); ++index) {
      const Storage& to = *steps_.gathers[index].to;
      for (const Piece& piece : *steps_.gathers[index].pieces) {
        queue_upload(piece, to, gather_staging_[index], to.bytes);
      }
    }
  }

  // Drivers' rectangular writes may read a whole last stride, past the end of a cropped view.
  void queue_upload(const Piece& piece, const Storage& to, PinnedStaging& staging,
                    std::size_t staging_bytes) {
    const auto& [rows, offset] = piece;
    if (rows.bytes() == 0) return;
    const void* from = rows.data;
    if (!rows.contiguous() ||
        (staging_bytes >= kMinStagedBytes && !gpu_.is_pinned(from, rows.bytes()))) {
      unsigned char* staged = staging.room_for(gpu_, staging_bytes) + offset;
      copies_.add(rows, staged);
      from = staged;
    }
    writes_.push_back({&to, offset, from, rows.bytes()});
  }

  OpenClGpu& gpu_;
  OpenClQueue& queue_;
  const Steps& steps_;
  std::vector<BoundKernel> kernels_;
  std::vector<PinnedStaging> upload_staging_;
  std::vector<PinnedStaging> gather_staging_;
  std::vector<PinnedStaging> download_staging_;
  StagingCopies copies_;
  std::vector<Write> writes_;
  std::vector<void*> download_targets_;  ///< Where each download goes first.
  bool has_run_ = false;
};

std::unique_ptr<Executable> OpenClQueue::prepare(const Steps& steps) {
  return std::make_unique<OpenClPlan>(*gpu_, *this, steps);
}

}  // namespace

std::shared_ptr<Queue> create_opencl_queue(std::shared_ptr<OpenClGpu> gpu) {
  return std::make_shared<OpenClQueue>(std::move(gpu));
}

}  // namespace saccade::detail

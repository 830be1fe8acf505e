// A plan on CUDA: a chain of kernels, of which the first uploads and the last downloads.
#include <array>
#include <cstring>

#include "runtime/cuda/cuda_gpu.hpp"
#include "runtime/cuda/kernel_chain.hpp"
#include "runtime/cuda/transfers.hpp"
#include "runtime/pinned_staging.hpp"
#include "runtime/staging_copies.hpp"

namespace saccade::detail {
namespace {

/// The address at which the GPU sees `pointer`, or null for ordinary, pageable memory. On Grace
/// Hopper that has an address too, but no type, and each first touch of a page would fault.
uchar* address_on_gpu(const void* pointer) {
  std::array attributes{CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_MEMORY_TYPE};
  uchar* address = nullptr;
  unsigned type = 0;
  std::array<void*, 2> results{&address, &type};
  check_cuda(cuda().cuPointerGetAttributes(attributes.size(), attributes.data(), results.data(),
                                           cuda_address(pointer)),
             "look up the input's memory");
  return type != 0 ? address : nullptr;
}

/// The address at which the GPU sees all of the rows, or null.
uchar* address_on_gpu(const Rows& rows) {
  if (rows.bytes() == 0) return nullptr;
  uchar* first = address_on_gpu(rows.data);
  const std::size_t last = (rows.count - 1) * rows.stride_bytes + rows.row_bytes - 1;
  const bool whole = first != nullptr &&
                     address_on_gpu(static_cast<const uchar*>(rows.data) + last) == first + last;
  if (!whole && rows.memory == Memory::cuda) {
    throw InvalidArgument("the input is marked as CUDA memory, but this GPU cannot read it");
  }
  return whole ? first : nullptr;
}

std::vector<ArgumentBytes> arguments_of(const Steps::Launch& launch) {
  std::vector<ArgumentBytes> arguments;
  arguments.reserve(launch.arguments.size());
  for (const Steps::Argument& bound : launch.arguments) {
    arguments.push_back(bound.buffer ? argument_bytes(bound.buffer->memory.get()) : bound.value);
  }
  return arguments;
}

class CudaPlan : public Executable {
 public:
  CudaPlan(CudaGpu& gpu, CUstream stream, const Steps& steps)
      : gpu_(gpu),
        stream_(stream),
        steps_(steps),
        chain_(gpu, stream),
        upload_staging_(steps.uploads.size()),
        gather_staging_(steps.gathers.size()),
        download_staging_(steps.downloads.size()) {
    if (!steps.uploads.empty() || !steps.gathers.empty()) uploads_.append_to(chain_, gpu);
    for (const Steps::Launch& launch : steps.launches) {
      places_.push_back(chain_.add(gpu.function(*launch.program, launch.kernel), launch.shape,
                                   arguments_of(launch)));
    }
    if (!steps.downloads.empty()) downloads_.append_to(chain_, gpu);
  }

  void run() override {
    const CudaGpu::Scope scope(gpu_);
    queue_uploads();
    if (gpu_.reads_in_place()) follow_loans();
    queue_downloads();
    copies_.run(gpu_.host_threads());
    chain_.launch();
    gpu_.wait(stream_);
    for (const auto& [to, from] : staged_downloads_) std::memcpy(to.data(), from, to.size());
  }

 private:
  void queue_uploads() {
    copies_.clear();
    uploads_.clear();
    for (std::size_t index = 0; index < steps_.uploads.size(); ++index) {
      const Steps::Upload& upload = steps_.uploads[index];
      const Rows rows = visible_rows(upload.from(), upload.changing_from != nullptr, [&] {
        return upload_staging_[index].room_for(gpu_, upload.from().bytes());
      });
      send_or_lend({rows}, *upload.to, upload.may_lend);
    }
    for (std::size_t index = 0; index < steps_.gathers.size(); ++index) {
      const Steps::Gather& gather = steps_.gathers[index];
      for (const Piece& piece : *gather.pieces) {
        const Rows rows = visible_rows(piece.rows, true, [&] {
          return gather_staging_[index].room_for(gpu_, gather.to->bytes) + piece.offset;
        });
        send_or_lend({rows, piece.offset}, *gather.to,
                     gather.may_lend && gather.pieces->size() == 1);
      }
    }
    uploads_.send(chain_, gpu_);
  }

  /// The GPU reads pinned and device memory where it is. Pageable memory goes by way of `stage()`.
  template <class Stage>
  Rows visible_rows(Rows rows, bool may_be_visible, const Stage& stage) {
    if (rows.bytes() == 0) return rows;
    if (rows.contiguous()) rows = {rows.data, rows.bytes(), 1, 0, rows.memory};
    if (const uchar* visible = may_be_visible ? address_on_gpu(rows) : nullptr) {
      rows.data = visible;
      return rows;
    }
    uchar* staged = stage();
    copies_.add(rows, staged);
    return {staged, rows.bytes()};
  }

  void send_or_lend(const Piece& piece, Storage& to, bool may_lend) {
    const auto& [rows, offset] = piece;
    const bool lends = may_lend && gpu_.reads_in_place() && offset == 0 && rows.contiguous() &&
                       cuda_address(rows.data) % kTransferChunkBytes == 0;
    to.lent = lends && rows.bytes() > 0 ? rows.data : nullptr;
    if (!lends) uploads_.add(rows, static_cast<uchar*>(to.memory.get()) + offset);
  }

  /// Points the kernels at what this plan or another has lent to their buffers.
  void follow_loans() {
    for (std::size_t index = 0; index < places_.size(); ++index) {
      const std::vector<Steps::Argument>& arguments = steps_.launches[index].arguments;
      for (std::size_t position = 0; position < arguments.size(); ++position) {
        const Storage* storage = arguments[position].buffer.get();
        if (storage == nullptr) continue;
        const void* address = storage->lent != nullptr ? storage->lent : storage->memory.get();
        chain_.change_argument(places_[index], position, std::as_bytes(std::span(&address, 1)));
      }
    }
  }

  void queue_downloads() {
    downloads_.clear();
    staged_downloads_.clear();
    for (std::size_t index = 0; index < steps_.downloads.size(); ++index) {
      const Steps::Download& download = steps_.downloads[index];
      const std::span<std::byte> to = download.to();
      if (to.empty()) continue;
      uchar* address =
          download.changing_to != nullptr ? address_on_gpu({to.data(), to.size()}) : nullptr;
      if (address == nullptr) {
        address = download_staging_[index].room_for(gpu_, to.size());
        staged_downloads_.emplace_back(to, address);
      }
      downloads_.add({download.from->memory.get(), to.size()}, address);
    }
    downloads_.send(chain_, gpu_);
  }

  CudaGpu& gpu_;
  CUstream stream_;
  const Steps& steps_;
  KernelChain chain_;
  std::vector<std::size_t> places_;  // They are the launches', in the chain.
  Transfers uploads_;
  Transfers downloads_;
  std::vector<PinnedStaging> upload_staging_;
  std::vector<PinnedStaging> gather_staging_;
  std::vector<PinnedStaging> download_staging_;
  StagingCopies copies_;
  std::vector<std::pair<std::span<std::byte>, const uchar*>> staged_downloads_;
};

}  // namespace

std::uint64_t CudaGpu::address_in_place(const Rows& rows) {
  if (rows.memory != Memory::cuda) return 0;
  const Scope scope(*this);
  return cuda_address(address_on_gpu(rows));
}

std::unique_ptr<Executable> prepare_cuda_plan(CudaGpu& gpu, CUstream stream, const Steps& steps) {
  return std::make_unique<CudaPlan>(gpu, stream, steps);
}

}  // namespace saccade::detail

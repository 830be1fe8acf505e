// A plan on CUDA: a chain of kernels, replayed as a graph.
#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/cuda/cuda_gpu.hpp"
#include "runtime/cuda/kernels/transfer.h"
#include "runtime/cuda/staging_copies.hpp"
#include "runtime/pinned_staging.hpp"

namespace saccade::detail {
namespace {

// Enough reads in flight to fill PCIe 5.
constexpr int kArrayTransferGroups = 64;

/// The address at which the GPU sees `pointer`, or null for ordinary, pageable memory.
uchar* address_on_gpu(const void* pointer) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
  uchar* address = nullptr;
  void* result = &address;
  check_cuda(cuda().cuPointerGetAttributes(1, &attribute, &result, cuda_address(pointer)),
             "look up the input's memory");
  return address;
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

/// The GPU reads pinned and device memory where it is. Pageable memory joins `copies`,
/// bound for where `stage()` points.
template <class Stage>
Transfer upload_order(Rows rows, bool may_be_visible, const Stage& stage, StagingCopies& copies,
                      uchar* to) {
  if (rows.contiguous()) rows = {rows.data, rows.bytes(), 1, 0, rows.memory};
  const uchar* from = may_be_visible ? address_on_gpu(rows) : nullptr;
  if (from == nullptr && rows.bytes() > 0) {
    uchar* staged = stage();
    copies.add(rows, staged);
    rows = {staged, rows.bytes()};
    from = staged;
  }
  return {from, to, rows.stride_bytes, static_cast<uint>(rows.row_bytes),
          static_cast<uint>(rows.count)};
}

class CudaGraph : public Executable {
 public:
  CudaGraph(CudaGpu& gpu, CUstream stream, const Steps& steps)
      : gpu_(gpu), stream_(stream), steps_(steps) {
    if (std::max(steps.uploads.size(), steps.downloads.size()) > kMaxTransfers) {
      throw LimitExceeded(fmt::format("a plan takes {} copies each way", kMaxTransfers));
    }
    orders_ = gpu.allocate_pinned(sizeof(Transfer) * 2 * kMaxTransfers);
    const bool uploads_arrays = std::ranges::any_of(steps.uploads, &Steps::Upload::changing_from);
    const bool downloads_arrays =
        std::ranges::any_of(steps.downloads, &Steps::Download::changing_to);
    add_transfer(uploads(), steps.uploads.size(), uploads_arrays);
    for (std::size_t index = 0; index < steps.gathers.size(); ++index) add_gather();
    for (const Steps::Launch& launch : steps.launches) add_launch(launch);
    add_transfer(downloads(), steps.downloads.size(), downloads_arrays);
  }
  CudaGraph(const CudaGraph&) = delete;
  CudaGraph& operator=(const CudaGraph&) = delete;
  ~CudaGraph() override {
    const CudaGpu::Scope scope(gpu_);
    if (graph_ != nullptr) cuda().cuGraphExecDestroy(graph_);
  }

  void run() override {
    const CudaGpu::Scope scope(gpu_);
    copies_.clear();
    for (std::size_t index = 0; index < steps_.uploads.size(); ++index) order_upload(index);
    for (std::size_t index = 0; index < steps_.gathers.size(); ++index) order_gather(index);
    for (std::size_t index = 0; index < steps_.downloads.size(); ++index) order_download(index);
    copies_.run(gpu_.host_threads());
    // A plan that runs only once does not pay for a graph.
    if (has_run_) {
      launch_graph();
    } else {
      launch_directly();
    }
    has_run_ = true;
    gpu_.wait(stream_);
    for (std::size_t index = 0; index < steps_.downloads.size(); ++index) {
      const std::span<std::byte> to = steps_.downloads[index].to();
      if (is_staged_[index]) std::memcpy(to.data(), downloads()[index].to, to.size());
    }
  }

 private:
  struct Node {
    CUfunction function;
    Shape shape;
    std::vector<std::vector<std::byte>> arguments;

    template <class T>
    void add(const T& value) {
      const auto bytes = std::as_bytes(std::span(&value, 1));
      arguments.emplace_back(bytes.begin(), bytes.end());
    }
    std::vector<void*> argument_addresses() {
      std::vector<void*> addresses;
      addresses.reserve(arguments.size());
      for (auto& argument : arguments) addresses.push_back(argument.data());
      return addresses;
    }
  };

  struct Gather {
    std::shared_ptr<void> shares;  ///< One for each of kMaxPieces groups.
    PinnedStaging staging;
  };

  Transfer* uploads() { return static_cast<Transfer*>(orders_.get()); }
  Transfer* downloads() { return uploads() + kMaxTransfers; }

  void add_transfer(const Transfer* orders, std::size_t count, bool has_arrays) {
    if (count == 0) return;
    const Shape shape{has_arrays ? kArrayTransferGroups : static_cast<int>(count)};
    Node node{gpu_.function(kTransferProgram, "transfer"), shape, {}};
    node.add(orders);
    node.add(static_cast<int>(count));
    nodes_.push_back(std::move(node));
  }

  void add_gather() {
    gathers_.push_back({gpu_.allocate_pinned(sizeof(TransferShare) * kMaxPieces), {}});
    Node node{gpu_.function(kTransferProgram, "transfer_shares"), {kMaxPieces}, {}};
    node.add(gathers_.back().shares.get());
    nodes_.push_back(std::move(node));
  }

  void add_launch(const Steps::Launch& launch) {
    Node node{gpu_.function(*launch.program, launch.kernel), launch.shape, {}};
    for (const Steps::Argument& argument : launch.arguments) {
      if (argument.buffer) {
        node.add(argument.buffer->memory.get());
      } else {
        node.arguments.push_back(argument.value);
      }
    }
    nodes_.push_back(std::move(node));
  }

  void order_upload(std::size_t index) {
    const Steps::Upload& upload = steps_.uploads[index];
    const auto stage = [&] { return upload_staging_[index].room_for(gpu_, upload.from().bytes()); };
    uploads()[index] = upload_order(upload.from(), upload.changing_from != nullptr, stage, copies_,
                                    static_cast<uchar*>(upload.to->memory.get()));
  }

  void order_gather(std::size_t index) {
    const Steps::Gather& gather = steps_.gathers[index];
    auto* share = static_cast<TransferShare*>(gathers_[index].shares.get());
    const TransferShare* const end = share + kMaxPieces;
    for (const Piece& piece : *gather.pieces) {
      const auto stage = [&] {
        return gathers_[index].staging.room_for(gpu_, gather.to->bytes) + piece.offset;
      };
      const Transfer order =
          upload_order(piece.rows, true, stage, copies_,
                       static_cast<uchar*>(gather.to->memory.get()) + piece.offset);
      const uint parts = kMaxPieces / gather.pieces->size();
      for (uint part = 0; part < parts; ++part) *share++ = {order, part, parts};
    }
    while (share != end) *share++ = {};
  }

  void order_download(std::size_t index) {
    const Steps::Download& download = steps_.downloads[index];
    const std::size_t bytes = download.to().size();
    uchar* to =
        download.changing_to != nullptr ? address_on_gpu({download.to().data(), bytes}) : nullptr;
    is_staged_[index] = to == nullptr && bytes > 0;
    if (is_staged_[index]) to = download_staging_[index].room_for(gpu_, bytes);
    downloads()[index] = {static_cast<const uchar*>(download.from->memory.get()), to, 0,
                          static_cast<uint>(bytes), 1};
  }

  void launch_directly() {
    for (Node& node : nodes_) {
      ++gpu_.counters().submissions;
      check_cuda(cuda().cuLaunchKernel(node.function, node.shape.groups, 1, 1, node.shape.items, 1,
                                       1, 0, stream_, node.argument_addresses().data(), nullptr),
                 "launch a kernel");
    }
  }

  void launch_graph() {
    if (graph_ == nullptr) build_graph();
    ++gpu_.counters().submissions;
    check_cuda(cuda().cuGraphLaunch(graph_, stream_), "launch a graph");
  }

  void build_graph() {
    CUgraph graph = nullptr;
    check_cuda(cuda().cuGraphCreate(&graph, 0), "create a graph");
    const std::unique_ptr<CUgraph_st, decltype(cuda().cuGraphDestroy)> owner(graph,
                                                                             cuda().cuGraphDestroy);
    CUgraphNode previous = nullptr;
    for (Node& node : nodes_) {
      std::vector<void*> arguments = node.argument_addresses();
      const CUDA_KERNEL_NODE_PARAMS parameters{.func = node.function,
                                               .gridDimX = static_cast<uint>(node.shape.groups),
                                               .gridDimY = 1,
                                               .gridDimZ = 1,
                                               .blockDimX = static_cast<uint>(node.shape.items),
                                               .blockDimY = 1,
                                               .blockDimZ = 1,
                                               .kernelParams = arguments.data()};
      CUgraphNode added = nullptr;
      check_cuda(cuda().cuGraphAddKernelNode(&added, graph, &previous, previous != nullptr ? 1 : 0,
                                             &parameters),
                 "add a kernel to a graph");
      previous = added;
    }
    check_cuda(cuda().cuGraphInstantiateWithFlags(&graph_, graph, 0), "prepare a graph");
  }

  CudaGpu& gpu_;
  CUstream stream_;
  const Steps& steps_;
  std::shared_ptr<void> orders_;
  std::array<PinnedStaging, kMaxTransfers> upload_staging_;
  std::array<PinnedStaging, kMaxTransfers> download_staging_;
  std::array<bool, kMaxTransfers> is_staged_{};
  std::vector<Gather> gathers_;
  StagingCopies copies_;
  std::vector<Node> nodes_;
  CUgraphExec graph_ = nullptr;
  bool has_run_ = false;
};

}  // namespace

std::uint64_t CudaGpu::address_in_place(const Rows& rows) {
  if (rows.memory != Memory::cuda) return 0;
  const Scope scope(*this);
  return cuda_address(address_on_gpu(rows));
}

std::unique_ptr<Executable> prepare_cuda_graph(CudaGpu& gpu, CUstream stream, const Steps& steps) {
  return std::make_unique<CudaGraph>(gpu, stream, steps);
}

}  // namespace saccade::detail

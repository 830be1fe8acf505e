// A plan on CUDA: a chain of kernels, replayed as a graph.
#include <array>
#include <cstring>

#include "runtime/cuda/cuda_gpu.hpp"
#include "runtime/cuda/kernels/transfer.h"

namespace saccade::detail {
namespace {

// Enough reads in flight to fill PCIe 5.
constexpr int kImageUploadGroups = 64;

/// The address at which the GPU sees `pointer`, or null for ordinary, pageable memory.
const uchar* address_on_gpu(const void* pointer) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
  const uchar* address = nullptr;
  void* result = &address;
  check_cuda(cuda().cuPointerGetAttributes(1, &attribute, &result, cuda_address(pointer)),
             "look up the input's memory");
  return address;
}

/// The address at which the GPU sees all of the rows, or null.
const uchar* address_on_gpu(const Rows& rows) {
  const uchar* first = address_on_gpu(rows.data);
  const std::size_t last = (rows.count - 1) * rows.stride_bytes + rows.row_bytes - 1;
  const bool whole = first != nullptr &&
                     address_on_gpu(static_cast<const uchar*>(rows.data) + last) == first + last;
  if (!whole && rows.memory == Memory::cuda) {
    throw InvalidArgument("the input is marked as CUDA memory, but this GPU cannot read it");
  }
  return whole ? first : nullptr;
}

class CudaGraph : public Executable {
 public:
  CudaGraph(CudaGpu& gpu, CUstream stream, const Steps& steps)
      : gpu_(gpu), stream_(stream), steps_(steps) {
    if (std::max(steps.uploads.size(), steps.downloads.size()) > kMaxTransfers) {
      throw LimitExceeded(fmt::format("a plan takes {} copies each way", kMaxTransfers));
    }
    lay_out_pinned_memory();
    if (!steps.uploads.empty()) add_transfer(uploads(), steps.uploads.size(), kImageUploadGroups);
    for (const Steps::Launch& launch : steps.launches) add_launch(launch);
    if (!steps.downloads.empty()) {
      add_transfer(downloads(), steps.downloads.size(), static_cast<int>(steps.downloads.size()));
    }
  }
  CudaGraph(const CudaGraph&) = delete;
  CudaGraph& operator=(const CudaGraph&) = delete;
  ~CudaGraph() override {
    const CudaGpu::Scope scope(gpu_);
    if (graph_ != nullptr) cuda().cuGraphExecDestroy(graph_);
  }

  void run() override {
    const CudaGpu::Scope scope(gpu_);
    for (std::size_t index = 0; index < steps_.uploads.size(); ++index) order_upload(index);
    // A plan that runs only once does not pay for a graph.
    if (has_run_) {
      launch_graph();
    } else {
      launch_directly();
    }
    has_run_ = true;
    gpu_.wait(stream_);
    for (std::size_t index = 0; index < steps_.downloads.size(); ++index) {
      std::memcpy(steps_.downloads[index].to, downloads()[index].to, steps_.downloads[index].bytes);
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
      for (auto& argument : arguments) addresses.push_back(argument.data());
      return addresses;
    }
  };

  Transfer* uploads() { return static_cast<Transfer*>(pinned_.get()); }
  Transfer* downloads() { return uploads() + kMaxTransfers; }

  // One allocation holds the orders, then a landing place for each upload and download.
  void lay_out_pinned_memory() {
    std::size_t bytes = 2 * kMaxTransfers * sizeof(Transfer);
    const auto reserve = [&](std::size_t size) {
      constexpr std::size_t kAlignment = 256;
      const std::size_t offset = (bytes + kAlignment - 1) / kAlignment * kAlignment;
      bytes = offset + size;
      return offset;
    };
    for (const auto& upload : steps_.uploads) staging_offsets_.push_back(reserve(upload.to->bytes));
    std::vector<std::size_t> download_offsets;
    for (const auto& download : steps_.downloads) {
      download_offsets.push_back(reserve(download.bytes));
    }
    pinned_ = gpu_.allocate_pinned(bytes);
    for (std::size_t index = 0; index < steps_.downloads.size(); ++index) {
      const Steps::Download& download = steps_.downloads[index];
      downloads()[index] = {static_cast<const uchar*>(download.from->memory.get()),
                            static_cast<uchar*>(pinned_.get()) + download_offsets[index], 0,
                            static_cast<uint>(download.bytes), 1};
    }
  }

  void add_transfer(const Transfer* orders, std::size_t count, int groups) {
    Node node{gpu_.function(kTransferProgram, "transfer"), {groups}, {}};
    node.add(orders);
    node.add(static_cast<int>(count));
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

  // The GPU reads pinned and device memory where it is; pageable memory is staged first.
  void order_upload(std::size_t index) {
    const Steps::Upload& upload = steps_.uploads[index];
    Rows rows = upload.from();
    if (rows.contiguous()) rows = {rows.data, rows.bytes(), 1, 0, rows.memory};
    auto* to = static_cast<uchar*>(upload.to->memory.get());
    if (const uchar* from = upload.changing_from != nullptr ? address_on_gpu(rows) : nullptr) {
      uploads()[index] = {from, to, rows.stride_bytes, static_cast<uint>(rows.row_bytes),
                          static_cast<uint>(rows.count)};
      return;
    }
    uchar* staging = static_cast<uchar*>(pinned_.get()) + staging_offsets_[index];
    rows.copy_to(staging);
    uploads()[index] = {staging, to, 0, static_cast<uint>(rows.bytes()), 1};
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
  std::shared_ptr<void> pinned_;
  std::vector<std::size_t> staging_offsets_;
  std::vector<Node> nodes_;
  CUgraphExec graph_ = nullptr;
  bool has_run_ = false;
};

}  // namespace

std::unique_ptr<Executable> prepare_cuda_graph(CudaGpu& gpu, CUstream stream, const Steps& steps) {
  return std::make_unique<CudaGraph>(gpu, stream, steps);
}

}  // namespace saccade::detail

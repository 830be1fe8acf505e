// Kernels that run one after another: launched directly the first time, and then as a graph.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/cuda/cuda_gpu.hpp"

namespace saccade::detail {

using ArgumentBytes = std::vector<std::byte>;

template <class Value>
ArgumentBytes argument_bytes(const Value& value) {
  const auto bytes = std::as_bytes(std::span(&value, 1));
  return {bytes.begin(), bytes.end()};
}

class KernelChain {
 public:
  KernelChain(CudaGpu& gpu, CUstream stream) : gpu_(gpu), stream_(stream) {}
  KernelChain(const KernelChain&) = delete;
  KernelChain& operator=(const KernelChain&) = delete;
  ~KernelChain();

  /// Returns the kernel's index in the chain. None may be added after the first launch.
  std::size_t add(CUfunction function, Shape shape, std::vector<ArgumentBytes> arguments);
  /// Gives a kernel of one argument a new number of groups, and a new value of the same size.
  void change(std::size_t place, int groups, std::span<const std::byte> argument);
  /// Gives one argument of a kernel a new value of the same size.
  void change_argument(std::size_t place, std::size_t position, std::span<const std::byte> value);
  /// Submits the chain without waiting. The GPU's context must be current, as it must for change().
  void launch();

 private:
  struct Link {
    CUfunction function;
    Shape shape;
    std::vector<ArgumentBytes> arguments;
    std::vector<void*> addresses;  ///< The arguments' addresses, as the driver takes them.
    CUgraphNode node = nullptr;

    [[nodiscard]] CUDA_KERNEL_NODE_PARAMS parameters();
  };

  void update_graph(Link& link);
  void build_graph();

  CudaGpu& gpu_;
  CUstream stream_;
  std::vector<Link> links_;
  bool has_run_ = false;
  CUgraph graph_ = nullptr;  ///< Kept, because its nodes name those of the executable.
  CUgraphExec executable_ = nullptr;
};

}  // namespace saccade::detail

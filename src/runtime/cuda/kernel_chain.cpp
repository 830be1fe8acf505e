#include "runtime/cuda/kernel_chain.hpp"

#include <algorithm>
#include <utility>

namespace saccade::detail {
namespace {

#if CUDA_VERSION >= 13000
// Programmatic dependent launch: code for compute capability 9 starts during the kernel before it,
// and waits in await_earlier_launches(). That hides half a microsecond. Some drivers for CUDA 12
// cannot do it.
void add_dependency(CUgraph graph, CUgraphNode earlier, CUgraphNode later,
                    CUfunction later_kernel) {
  int compiled_for = 0;
  check_cuda(cuda().cuFuncGetAttribute(&compiled_for, CU_FUNC_ATTRIBUTE_PTX_VERSION, later_kernel),
             "describe a kernel");
  const CUgraphEdgeData early{.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                              .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
  check_cuda(cuda().cuGraphAddDependencies(graph, &earlier, &later,
                                           compiled_for == 90 ? &early : nullptr, 1),
             "order a graph's kernels");
}
#else
void add_dependency(CUgraph graph, CUgraphNode earlier, CUgraphNode later, CUfunction /*kernel*/) {
  check_cuda(cuda().cuGraphAddDependencies(graph, &earlier, &later, 1), "order a graph's kernels");
}
#endif

}  // namespace

KernelChain::~KernelChain() {
  const CudaGpu::Scope scope(gpu_);
  if (executable_ != nullptr) cuda().cuGraphExecDestroy(executable_);
  if (graph_ != nullptr) cuda().cuGraphDestroy(graph_);
}

std::size_t KernelChain::add(CUfunction function, Shape shape,
                             std::vector<ArgumentBytes> arguments) {
  Link& link = links_.emplace_back(Link{function, shape, std::move(arguments), {}});
  for (ArgumentBytes& argument : link.arguments) link.addresses.push_back(argument.data());
  return links_.size() - 1;
}

void KernelChain::change(std::size_t place, int groups, std::span<const std::byte> argument) {
  Link& link = links_[place];
  if (groups == link.shape.groups && std::ranges::equal(argument, link.arguments[0])) return;
  link.shape.groups = groups;
  std::ranges::copy(argument, link.arguments[0].begin());
  update_graph(link);
}

void KernelChain::change_argument(std::size_t place, std::size_t position,
                                  std::span<const std::byte> value) {
  Link& link = links_[place];
  if (std::ranges::equal(value, link.arguments[position])) return;
  std::ranges::copy(value, link.arguments[position].begin());
  update_graph(link);
}

void KernelChain::update_graph(Link& link) {
  if (executable_ == nullptr) return;
  const CUDA_KERNEL_NODE_PARAMS parameters = link.parameters();
  check_cuda(cuda().cuGraphExecKernelNodeSetParams(executable_, link.node, &parameters),
             "change a graph");
}

void KernelChain::launch() {
  // A chain that runs only once does not pay for a graph.
  if (has_run_) {
    if (executable_ == nullptr) build_graph();
    ++gpu_.counters().submissions;
    check_cuda(cuda().cuGraphLaunch(executable_, stream_), "launch a graph");
    return;
  }
  for (Link& link : links_) {
    ++gpu_.counters().submissions;
    check_cuda(cuda().cuLaunchKernel(link.function, link.shape.groups, 1, 1, link.shape.items, 1, 1,
                                     0, stream_, link.addresses.data(), nullptr),
               "launch a kernel");
  }
  has_run_ = true;
}

CUDA_KERNEL_NODE_PARAMS KernelChain::Link::parameters() {
  return {.func = function,
          .gridDimX = static_cast<unsigned>(shape.groups),
          .gridDimY = 1,
          .gridDimZ = 1,
          .blockDimX = static_cast<unsigned>(shape.items),
          .blockDimY = 1,
          .blockDimZ = 1,
          .kernelParams = addresses.data()};
}

void KernelChain::build_graph() {
  // A failed attempt may have left a graph.
  if (graph_ != nullptr) cuda().cuGraphDestroy(std::exchange(graph_, nullptr));
  check_cuda(cuda().cuGraphCreate(&graph_, 0), "create a graph");
  CUgraphNode previous = nullptr;
  for (Link& link : links_) {
    const CUDA_KERNEL_NODE_PARAMS parameters = link.parameters();
    check_cuda(cuda().cuGraphAddKernelNode(&link.node, graph_, nullptr, 0, &parameters),
               "add a kernel to a graph");
    if (previous != nullptr) add_dependency(graph_, previous, link.node, link.function);
    previous = link.node;
  }
  check_cuda(cuda().cuGraphInstantiateWithFlags(&executable_, graph_, 0), "prepare a graph");
}

}  // namespace saccade::detail

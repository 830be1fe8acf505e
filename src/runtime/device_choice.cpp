#include "runtime/device_choice.hpp"

#include <fmt/core.h>

#include <utility>

#include "runtime/cpu/processor.hpp"
#include "saccade/error.hpp"

namespace saccade::detail {
namespace {

constexpr int kMaxThreads = 1024;

void check_index(int index, std::size_t count) {
  if (static_cast<std::size_t>(index) >= count) {
    throw DeviceFailure(fmt::format("it has no device {}; its last is {}", index, count - 1));
  }
}

/// Under `automatic` it gives null in place of a failure, and says in `passed_over` why a GPU is
/// not used, unless that says something already.
std::shared_ptr<DeviceContext> open_gpu(const GpuApi& api, const DeviceOptions& options,
                                        std::string& passed_over) {
  const bool is_automatic = options.backend == Backend::automatic;
  std::string name;
  std::string trouble = "it offers no GPU";
  try {
    const std::vector<GpuCandidate> candidates = api.find_devices();
    if (is_automatic && std::cmp_greater_equal(options.index, candidates.size())) return nullptr;
    check_index(options.index, candidates.size());
    const GpuCandidate& candidate = candidates[options.index];
    if (!is_automatic || candidate.is_gpu) {
      name = candidate.name;
      return std::make_shared<DeviceContext>(api.backend, name, candidate.open(options),
                                             options.threads, passed_over);
    }
  } catch (const DeviceFailure& failure) {
    trouble = failure.what();
    if (!is_automatic) {
      throw DeviceFailure(
          fmt::format("the {} back end cannot run: {}", to_string(api.backend), trouble));
    }
  }
  if (!passed_over.empty()) return nullptr;
  if (!name.empty()) {
    passed_over = fmt::format("{} is not used with {}: {}", name, to_string(api.backend), trouble);
  } else if (const std::string cure = api.cure_for_unseen_gpu(); !cure.empty()) {
    passed_over =
        fmt::format("a GPU is not used with {}: {}; {}", to_string(api.backend), trouble, cure);
  }
  return nullptr;
}

DeviceInfo describe(Backend backend, int index, const GpuCandidate& candidate) {
  DeviceInfo info{backend, index, candidate.name, true, candidate.remark};
  try {
    candidate.open({});
  } catch (const DeviceFailure& failure) {
    return {backend, index, candidate.name, false, failure.what()};
  }
  if (!candidate.is_gpu) {
    info.note.insert(0, info.note.empty() ? "" : "; ");
    info.note.insert(0, "not a GPU, so the cpu back end is preferred");
  }
  return info;
}

}  // namespace

std::shared_ptr<DeviceContext> open_device(const DeviceOptions& options,
                                           std::span<const GpuApi> apis) {
  if (options.index < 0) {
    throw InvalidArgument(fmt::format("the device index is {}; it counts from 0", options.index));
  }
  if (options.threads < 0 || options.threads > kMaxThreads) {
    throw InvalidArgument(fmt::format("threads is {}; give 1 to {}, or 0 for one on each core",
                                      options.threads, kMaxThreads));
  }
  if (options.cuda_stream != nullptr && options.backend != Backend::cuda) {
    throw InvalidArgument("a CUDA stream was given; ask for the cuda back end with it");
  }
  std::string passed_over;
  for (const GpuApi& api : apis) {
    if (options.backend != api.backend && options.backend != Backend::automatic) continue;
    if (auto context = open_gpu(api, options, passed_over)) return context;
  }
  if (options.index != 0) {
    throw DeviceFailure(
        options.backend == Backend::cpu
            ? fmt::format("the cpu back end has no device {}; it has only 0", options.index)
            : fmt::format("there is no device {} on any back end that works", options.index));
  }
  return std::make_shared<DeviceContext>(Backend::cpu, processor_name(), nullptr, options.threads,
                                         passed_over);
}

std::vector<DeviceInfo> describe_devices(std::span<const GpuApi> apis) {
  std::vector<DeviceInfo> devices;
  for (const GpuApi& api : apis) {
    try {
      int index = 0;
      for (const GpuCandidate& candidate : api.find_devices()) {
        devices.push_back(describe(api.backend, index++, candidate));
      }
    } catch (const DeviceFailure& failure) {
      devices.push_back({api.backend, 0, "", false, failure.what()});
    }
  }
  devices.push_back({Backend::cpu, 0, processor_name(), true, ""});
  return devices;
}

}  // namespace saccade::detail

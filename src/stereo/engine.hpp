// What a back end does for StereoMatcher.
#pragma once

#include <memory>

#include "imgproc/views.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "saccade/device.hpp"
#include "stereo/kernels/layout.h"

namespace saccade::detail {

/// Both have an element for each pixel, in host memory.
struct StereoOutput {
  float* values = nullptr;
  std::uint8_t* confidences = nullptr;
};

class StereoEngine {
 public:
  virtual ~StereoEngine() = default;
  /// Returns the number of pixels that are not holes. On a GPU, an output may be null, and then it
  /// stays there.
  virtual int match(const StereoParams& params, const GreyView& left, const GreyView& right,
                    const StereoOutput& output) = 0;
  /// A copy of the last call's values in the GPU's memory. Only CUDA can give one.
  virtual std::shared_ptr<const float> copy_on_device() { return nullptr; }
};

/// The number of elements in a plane of blocks.
inline int plane_size(const StereoParams& params) {
  return params.pitch * (params.rows + 2 * kBlockBorder);
}

std::unique_ptr<StereoEngine> make_cpu_stereo(ThreadPool& pool);
std::unique_ptr<StereoEngine> make_gpu_stereo(const Device& device);

}  // namespace saccade::detail

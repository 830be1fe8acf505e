// What a back end does for DistanceField.
#pragma once

#include "distance/kernels/distance.h"
#include "runtime/cpu/thread_pool.hpp"
#include "saccade/distance_field.hpp"

namespace saccade::detail {

/// The parameters of the later calls are those of the last compute().
class DistanceEngine {
 public:
  virtual ~DistanceEngine() = default;
  virtual void compute(const DistanceParams& params, std::span<const std::int8_t> cells) = 0;
  virtual void read(std::span<float> metres) = 0;
  /// It is null on OpenCL, whose memory has no address.
  virtual std::shared_ptr<const float> share() = 0;
  virtual void sample(std::span<const Vec3> points, std::span<DistanceSample> samples) = 0;
};

std::unique_ptr<DistanceEngine> make_cpu_distances(ThreadPool& pool);
std::unique_ptr<DistanceEngine> make_gpu_distances(const Device& device);

}  // namespace saccade::detail

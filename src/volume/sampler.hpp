// Trilinear samples of the distance and the colour at given points in the world. Colour can be
// sampled only if the pool has_color().
#pragma once

#include <span>

#include "runtime/plan.hpp"
#include "volume/kernels/samples.h"
#include "volume/voxel_pool.hpp"

namespace saccade::detail {

void sample_on_cpu(CpuVoxelPool& pool, std::span<const Vec3> points,
                   std::span<FieldSample> samples);
void sample_colors_on_cpu(CpuVoxelPool& pool, std::span<const Vec3> points,
                          std::span<PackedColor> samples);

class GpuSampler {
 public:
  explicit GpuSampler(GpuVoxelPool& pool);

  void sample(std::span<const Vec3> points, std::span<FieldSample> samples);
  void sample_colors(std::span<const Vec3> points, std::span<PackedColor> samples);

 private:
  void prepare(std::span<const Vec3> points);

  GpuVoxelPool& pool_;
  SampleParams params_{};
  Buffer<SampleParams> params_buffer_{pool_.stream()};
  Buffer<Block> table_{pool_.stream()};
  std::size_t uploaded_table_version_ = 0;
  Rows point_rows_;
  Buffer<Point> points_{pool_.stream()};
  Buffer<FieldValue> values_{pool_.stream()};
  Buffer<PackedColor> colors_{pool_.stream()};
  Plan field_plan_{pool_.stream()};
  Plan color_plan_{pool_.stream()};
};

}  // namespace saccade::detail

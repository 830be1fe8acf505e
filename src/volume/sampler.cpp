#include "volume/sampler.hpp"

#include <bit>

#include "rgbd/gpu_depth.hpp"
#include "volume/kernels/color_fusion.h"

namespace saccade::detail {

extern const Program kVolumeProgram;

namespace {

SampleParams make_sample_params(VoxelPool& pool, std::size_t count) {
  const float voxel_size = pool.options().voxel_size;
  return {voxel_size, voxel_size / pool.truncation().units_per_voxel,
          static_cast<int>(pool.hash_table().size()) - 1, static_cast<int>(count)};
}

/// Sets each sample to read(params, hash table, point).
template <class Sample, class Read>
void sample_each(VoxelPool& pool, std::span<const Vec3> points, std::span<Sample> samples,
                 const Read& read) {
  const SampleParams params = make_sample_params(pool, points.size());
  const Block* table = pool.hash_table().data();
  pool.threads().for_each_run(params.count, kItemsInTask, [&](int first, int end) {
    for (int index = first; index < end; ++index)
      samples[index] = read(params, table, to_point(points[index]));
  });
}

}  // namespace

void sample_on_cpu(CpuVoxelPool& pool, std::span<const Vec3> points,
                   std::span<FieldSample> samples) {
  const Voxel* voxels = pool.voxels();
  sample_each(pool, points, samples, [&](const SampleParams& params, const Block* table, Point at) {
    return std::bit_cast<FieldSample>(sample_at(params, table, voxels, at));
  });
}

void sample_colors_on_cpu(CpuVoxelPool& pool, std::span<const Vec3> points,
                          std::span<PackedColor> samples) {
  const PackedColor* colors = pool.colors();
  sample_each(pool, points, samples, [&](const SampleParams& params, const Block* table, Point at) {
    return sample_color_at(params, table, colors, at);
  });
}

GpuSampler::GpuSampler(GpuVoxelPool& pool) : pool_(pool) {
  for (Plan* plan : {&field_plan_, &color_plan_}) {
    plan->upload(params_buffer_, &params_);
    plan->upload_rows(points_, &point_rows_);
  }
  field_plan_.launch_looping(SACCADE_KERNEL(kVolumeProgram, sample_field), over_pixels(kVgaPixels),
                             params_buffer_, table_, pool_.voxels(), points_, values_);
  color_plan_.launch_looping(SACCADE_KERNEL(kVolumeProgram, sample_color_field),
                             over_pixels(kVgaPixels), params_buffer_, table_, pool_.colors(),
                             points_, colors_);
}

void GpuSampler::sample(std::span<const Vec3> points, std::span<FieldSample> samples) {
  prepare(points);
  values_.grow(points.size());
  field_plan_.run();
  values_.read_into(samples);
}

void GpuSampler::sample_colors(std::span<const Vec3> points, std::span<PackedColor> samples) {
  prepare(points);
  colors_.grow(points.size());
  color_plan_.run();
  colors_.read_into(samples);
}

void GpuSampler::prepare(std::span<const Vec3> points) {
  const std::vector<Block>& table = pool_.hash_table();
  if (pool_.hash_table_version() != uploaded_table_version_) {
    table_.write(table);
    uploaded_table_version_ = pool_.hash_table_version();
  }
  params_ = make_sample_params(pool_, points.size());
  point_rows_ = {points.data(), points.size_bytes()};
  points_.grow(points.size());
}

}  // namespace saccade::detail

#include "features/surf/gpu_surf.hpp"

#include "features/surf/kernels/surf.h"

namespace saccade::detail {

extern const Program kSurfProgram;

GpuSurf::GpuSurf(const Stream& stream, const SurfOptions& options)
    : stream_(stream),
      layout_(options),
      ranked_(stream, kSurfProgram, surf_descriptor_length(options), options.max_features,
              [this](std::size_t /*found*/, std::size_t rows) {
                bands_.grow(rows * kSurfPatchSide);
                patches_.grow(rows * kSurfPatchPixels);
              }) {
  tables_.write({&layout_.tables(), 1});
  record_planes(detect_plan_);
  // Tiles differ in cost, so there are many more groups than compute units, and the device's
  // scheduler balances the load.
  detect_plan_.launch(SACCADE_KERNEL(kSurfProgram, find_blobs), {32 * stream.gpu->compute_units()},
                      layout_.params(), tables_, batch_, images_, tiles_, integral_, ranked_.params,
                      ranked_.counts, ranked_.bins, ranked_.found);
  ranked_.record_ranking(detect_plan_);
  record_description(detect_plan_);

  ranked_.record_given(describe_plan_);
  record_planes(describe_plan_);
  record_description(describe_plan_);
}

void GpuSurf::record_planes(Plan& plan) {
  input_.record_upload(plan);
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, clear_blobs), {16}, ranked_.params,
                      ranked_.counts, ranked_.bins, counters_);
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, integrate_rows), {2048}, batch_, images_, tiles_,
                      input_.bytes(), integral_, quads_);
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, integrate_columns), {1024}, batch_, images_,
                      tiles_, integral_);
}

void GpuSurf::record_description(Plan& plan) {
  const SurfParams& params = layout_.params();
  const Buffer<int>& count = ranked_.keypoint_count;
  if (layout_.options().upright) {
    plan.launch_looping(SACCADE_KERNEL(kSurfProgram, set_upright_angles), {512, 64}, count,
                        ranked_.refs, ranked_.keypoints, counters_, bands_);
  } else {
    plan.launch_looping(SACCADE_KERNEL(kSurfProgram, orient_blobs), {4096, kSurfOrientItems},
                        tables_, images_, integral_, count, ranked_.refs, ranked_.keypoints,
                        counters_, bands_);
  }
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, sample_windows), {4096, kSurfSampleItems},
                      params, images_, quads_, counters_, bands_, count, ranked_.refs,
                      ranked_.keypoints, patches_);
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, describe_patches), {2048}, params, tables_,
                      count, ranked_.refs, patches_, ranked_.descriptors);
  ranked_.record_downloads(plan);
}

void GpuSurf::load(std::span<const GreyView> images, std::span<const GreyView> masks) {
  if (!layout_.arrange(input_.load(images, masks))) return;
  try {
    const SurfBatchParams batch = make_tiles();
    batch_.write({&batch, 1});
    images_.write(layout_.images());
    tiles_.write(host_tiles_);
    integral_.grow(layout_.integral_words());
    quads_.grow(layout_.quad_words());
    ranked_.prepare(static_cast<int>(images.size()), layout_.quad_words());
  } catch (...) {
    layout_.invalidate();
    throw;
  }
}

SurfBatchParams GpuSurf::make_tiles() {
  const std::span<const SurfImage> images = layout_.images();
  const int count = static_cast<int>(images.size());
  SurfBatchParams batch{};
  host_tiles_.clear();
  const auto add_for_planes = [&](const auto& add) {
    for (int image = 0; image < count; ++image) {
      add(image, 0);
      if (images[image].mask_integral != kNoMask) add(image, 1);
    }
    return static_cast<int>(host_tiles_.size());
  };
  batch.rows_end = add_for_planes([&](int image, int level) {
    for (int y = 0; y < images[image].height; ++y) host_tiles_.push_back({image, level, 0, y});
  });
  batch.columns_end = add_for_planes([&](int image, int level) {
    for (int x = 0; x < images[image].pitch; x += kIntegralStripWidth) {
      host_tiles_.push_back({image, level, x, 0});
    }
  });
  // A coarse octave's tiles read the most memory, so they start first.
  for (int octave = layout_.options().octaves - 1; octave >= 0; --octave) {
    for (int image = 0; image < count; ++image) {
      layout_.add_search_tiles(image, octave, kSurfTileSide - 2, kSurfTileSide - 2, host_tiles_);
    }
  }
  batch.search_end = static_cast<int>(host_tiles_.size());
  return batch;
}

}  // namespace saccade::detail

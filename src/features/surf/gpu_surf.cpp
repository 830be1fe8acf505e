#include "features/surf/gpu_surf.hpp"

#include "features/surf/kernels/surf.h"

namespace saccade::detail {

extern const Program kSurfProgram;

namespace {

// The first guess at the capacity. A busy photograph has about one blob in a hundred pixels.
constexpr int kPixelsPerBlob = 64;
constexpr int kMinInitialCapacity = 256;
constexpr int kMaxInitialCapacity = 1 << 17;

constexpr Shape kOverBlobs{512, 64};

}  // namespace

GpuSurf::GpuSurf(const Stream& stream, const SurfOptions& options)
    : layout_(options),
      compute_units_(stream.gpu->compute_units()),
      tables_(stream),
      batch_(stream),
      images_(stream),
      tiles_(stream),
      integral_(stream),
      quads_(stream),
      counters_(stream),
      bins_(stream),
      blobs_(stream),
      binned_(stream),
      first_rows_(stream, kSurfMaxImages),
      keypoint_count_(stream),
      refs_(stream),
      bands_(stream),
      patches_(stream),
      keypoints_(stream, 1, NewRoom::zeroed),
      descriptors_(stream, 1, NewRoom::zeroed),
      signs_(stream, 1, NewRoom::zeroed),
      counts_(stream, kSurfMaxImages) {
  tables_.write({&layout_.tables(), 1});
}

void GpuSurf::record_planes(Plan& plan, const Buffer<uchar>& input) {
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, clear_blobs), {16}, batch_, counters_, bins_);
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, integrate_rows), {2048}, batch_, images_, tiles_,
                      input, integral_, quads_);
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, integrate_columns), {1024}, batch_, images_,
                      tiles_, integral_);
}

void GpuSurf::record_detect(Plan& plan, const Buffer<uchar>& input) {
  const SurfParams& params = layout_.params();
  record_planes(plan, input);
  // Tiles differ in cost, so there are many more groups than compute units, and the device's
  // scheduler balances the load.
  plan.launch(SACCADE_KERNEL(kSurfProgram, find_blobs), {32 * compute_units_}, params, tables_,
              batch_, images_, tiles_, integral_, counters_, bins_, blobs_);
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, scan_bins), {32}, params, batch_, counters_,
                      bins_, counts_, first_rows_, keypoint_count_);
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, scatter_blobs), kOverBlobs, batch_, counters_,
                      blobs_, bins_, binned_);
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, rank_blobs), kOverBlobs, params, batch_,
                      counters_, bins_, binned_, first_rows_, keypoints_, signs_, refs_);
  record_description(plan);
  plan.download(&host_counters_, counters_);
}

void GpuSurf::record_describe(Plan& plan, const Buffer<uchar>& input, const Rows* keypoints,
                              const Rows* refs, const int* keypoint_count) {
  plan.upload_rows(keypoints_, keypoints);
  plan.upload_rows(refs_, refs);
  plan.upload(keypoint_count_, keypoint_count);
  record_planes(plan, input);
  record_description(plan);
}

void GpuSurf::record_description(Plan& plan) {
  const SurfParams& params = layout_.params();
  if (layout_.options().upright) {
    plan.launch_looping(SACCADE_KERNEL(kSurfProgram, set_upright_angles), kOverBlobs,
                        keypoint_count_, refs_, keypoints_, counters_, bands_);
  } else {
    plan.launch_looping(SACCADE_KERNEL(kSurfProgram, orient_blobs), {4096, kSurfOrientItems},
                        tables_, images_, integral_, keypoint_count_, refs_, keypoints_, counters_,
                        bands_);
  }
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, sample_windows), {4096, kSurfSampleItems},
                      params, images_, quads_, counters_, bands_, keypoint_count_, refs_,
                      keypoints_, patches_);
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, describe_patches), {2048}, params, tables_,
                      keypoint_count_, refs_, patches_, descriptors_);
}

void GpuSurf::prepare(std::span<const BatchImage> images) {
  if (!layout_.arrange(images)) return;
  try {
    make_tiles();
    images_.write(layout_.images());
    tiles_.write(host_tiles_);
    integral_.grow(layout_.integral_words());
    quads_.grow(layout_.quad_words());
    bins_.grow(images.size() * kSurfBins);
    reserve_blobs(std::clamp(layout_.quad_words() / kPixelsPerBlob, kMinInitialCapacity,
                             kMaxInitialCapacity));
  } catch (...) {
    layout_.invalidate();
    throw;
  }
}

void GpuSurf::make_tiles() {
  const std::span<const SurfImage> images = layout_.images();
  host_batch_.images = static_cast<int>(images.size());
  host_tiles_.clear();
  const auto add_for_planes = [&](const auto& add) {
    for (int image = 0; image < host_batch_.images; ++image) {
      add(image, 0);
      if (images[image].mask_integral != kNoMask) add(image, 1);
    }
    return static_cast<int>(host_tiles_.size());
  };
  host_batch_.rows_end = add_for_planes([&](int image, int level) {
    for (int y = 0; y < images[image].height; ++y) host_tiles_.push_back({image, level, 0, y});
  });
  host_batch_.columns_end = add_for_planes([&](int image, int level) {
    for (int x = 0; x < images[image].pitch; x += kIntegralStripWidth) {
      host_tiles_.push_back({image, level, x, 0});
    }
  });
  // A coarse octave's tiles read the most memory, so they start first.
  for (int octave = layout_.options().octaves - 1; octave >= 0; --octave) {
    for (int image = 0; image < host_batch_.images; ++image) {
      layout_.add_search_tiles(image, octave, kSurfTileSide - 2, kSurfTileSide - 2, host_tiles_);
    }
  }
  host_batch_.search_end = static_cast<int>(host_tiles_.size());
}

void GpuSurf::reserve_rows(std::size_t rows) {
  refs_.grow(rows);
  bands_.grow(rows * kSurfPatchSide);
  patches_.grow(rows * kSurfPatchPixels);
  keypoints_.grow(rows);
  descriptors_.grow(rows * surf_descriptor_length(layout_.options()));
  signs_.grow(rows);
}

void GpuSurf::reserve_blobs(int capacity) {
  capacity = std::max(capacity, host_batch_.capacity);
  blobs_.grow(capacity);
  binned_.grow(capacity);
  const int max_rows = host_batch_.images * layout_.params().max_features;
  reserve_rows(std::min(capacity, max_rows));
  SurfBatchParams batch = host_batch_;
  batch.capacity = capacity;
  batch_.write({&batch, 1});
  host_batch_ = batch;
}

bool GpuSurf::grow_if_overflowed() {
  for (int image = 0; image < host_batch_.images; ++image) static_cast<void>(count(image));
  if (host_counters_.blobs <= host_batch_.capacity) return false;
  reserve_blobs(host_counters_.blobs + host_counters_.blobs / 4);
  return true;
}

}  // namespace saccade::detail

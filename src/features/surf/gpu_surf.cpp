#include "features/surf/gpu_surf.hpp"

#include "features/surf/kernels/surf.h"

namespace saccade::detail {

extern const Program kSurfProgram;

namespace {

// A busy photograph has a blob in about a hundred pixels.
constexpr int kPixelsPerBlob = 64;
constexpr int kLeastFirstCapacity = 256;
constexpr int kMostFirstCapacity = 1 << 17;

constexpr Shape kOverBlobs{512, 64};

}  // namespace

GpuSurf::GpuSurf(const Stream& stream, const SurfOptions& options)
    : layout_(options),
      compute_units_(stream.gpu->compute_units()),
      tables_(stream),
      batch_(stream),
      images_(stream),
      tiles_(stream),
      sums_(stream),
      quads_(stream),
      tally_(stream),
      bins_(stream),
      blobs_(stream),
      binned_(stream),
      first_rows_(stream, kSurfMaxImages),
      site_count_(stream),
      sites_(stream),
      bands_(stream),
      patches_(stream),
      keypoints_(stream, 1, NewRoom::zeroed),
      descriptors_(stream, 1, NewRoom::zeroed),
      signs_(stream, 1, NewRoom::zeroed),
      counts_(stream, kSurfMaxImages) {
  tables_.write({&layout_.tables(), 1});
}

void GpuSurf::record_planes(Plan& plan, const Buffer<uchar>& input) {
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, clear_blobs), {16}, batch_, tally_, bins_);
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, integrate_rows), {2048}, batch_, images_, tiles_,
                      input, sums_, quads_);
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, integrate_columns), {1024}, batch_, images_,
                      tiles_, sums_);
}

void GpuSurf::record_detect(Plan& plan, const Buffer<uchar>& input) {
  const SurfSettings& settings = layout_.settings();
  record_planes(plan, input);
  // Tiles differ in cost, so each has a group of its own if it can, for the device to deal out.
  plan.launch(SACCADE_KERNEL(kSurfProgram, find_blobs), {32 * compute_units_}, settings, tables_,
              batch_, images_, tiles_, sums_, tally_, bins_, blobs_);
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, place_bins), {32}, settings, batch_, tally_,
                      bins_, counts_, first_rows_, site_count_);
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, fill_bins), kOverBlobs, batch_, tally_, blobs_,
                      bins_, binned_);
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, rank_blobs), kOverBlobs, settings, batch_,
                      tally_, bins_, binned_, first_rows_, keypoints_, signs_, sites_);
  record_description(plan);
  plan.download(&host_tally_, tally_);
}

void GpuSurf::record_describe(Plan& plan, const Buffer<uchar>& input, const Rows* keypoints,
                              const Rows* sites, const int* site_count) {
  plan.upload_rows(keypoints_, keypoints);
  plan.upload_rows(sites_, sites);
  plan.upload(site_count_, site_count);
  record_planes(plan, input);
  record_description(plan);
}

void GpuSurf::record_description(Plan& plan) {
  const SurfSettings& settings = layout_.settings();
  if (layout_.options().upright) {
    plan.launch_looping(SACCADE_KERNEL(kSurfProgram, stand_upright), kOverBlobs, site_count_,
                        sites_, keypoints_, tally_, bands_);
  } else {
    plan.launch_looping(SACCADE_KERNEL(kSurfProgram, orient_blobs), {4096, kSurfOrientItems},
                        tables_, images_, sums_, site_count_, sites_, keypoints_, tally_, bands_);
  }
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, sample_windows), {4096, kSurfSampleItems},
                      settings, images_, quads_, tally_, bands_, site_count_, sites_, keypoints_,
                      patches_);
  plan.launch_looping(SACCADE_KERNEL(kSurfProgram, describe_patches), {2048}, settings, tables_,
                      site_count_, sites_, patches_, descriptors_);
}

void GpuSurf::prepare(std::span<const BatchImage> images) {
  if (!layout_.arrange(images)) return;
  try {
    cut_tiles();
    images_.write(layout_.images());
    tiles_.write(host_tiles_);
    sums_.grow(layout_.sum_words());
    quads_.grow(layout_.quad_words());
    bins_.grow(images.size() * kSurfBins);
    reserve_blobs(
        std::clamp(layout_.quad_words() / kPixelsPerBlob, kLeastFirstCapacity, kMostFirstCapacity));
  } catch (...) {
    layout_.forget();
    throw;
  }
}

void GpuSurf::cut_tiles() {
  const std::span<const SurfImage> images = layout_.images();
  host_batch_.images = static_cast<int>(images.size());
  host_tiles_.clear();
  const auto add_for_planes = [&](const auto& add) {
    for (int image = 0; image < host_batch_.images; ++image) {
      add(image, 0);
      if (images[image].mask_sums != kNoMask) add(image, 1);
    }
    return static_cast<int>(host_tiles_.size());
  };
  host_batch_.rows_end = add_for_planes([&](int image, int level) {
    for (int y = 0; y < images[image].height; ++y) host_tiles_.push_back({image, level, 0, y});
  });
  host_batch_.columns_end = add_for_planes([&](int image, int level) {
    for (int x = 0; x < images[image].pitch; x += kSurfStripWidth) {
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
  sites_.grow(rows);
  bands_.grow(rows * kSurfPatch);
  patches_.grow(rows * kSurfPatchPixels);
  keypoints_.grow(rows);
  descriptors_.grow(rows * surf_length(layout_.options()));
  signs_.grow(rows);
}

void GpuSurf::reserve_blobs(int capacity) {
  capacity = std::max(capacity, host_batch_.capacity);
  blobs_.grow(capacity);
  binned_.grow(capacity);
  const int most_rows = host_batch_.images * layout_.settings().most;
  reserve_rows(std::min(capacity, most_rows));
  SurfBatch batch = host_batch_;
  batch.capacity = capacity;
  batch_.write({&batch, 1});
  host_batch_ = batch;
}

bool GpuSurf::make_room() {
  for (int image = 0; image < host_batch_.images; ++image) static_cast<void>(count(image));
  if (host_tally_.blobs <= host_batch_.capacity) return false;
  reserve_blobs(host_tally_.blobs + host_tally_.blobs / 4);
  return true;
}

}  // namespace saccade::detail

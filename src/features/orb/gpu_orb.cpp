#include "features/orb/gpu_orb.hpp"

#include "features/orb/kernels/orb.h"

namespace saccade::detail {

extern const Program kOrbProgram;

static_assert(sizeof(OrbKeypoint) == sizeof(Keypoint));

namespace {

// Groups for each compute unit. Half or twice as many take about as long.
constexpr int kGroupsPerUnit = 8;

}  // namespace

GpuOrb::GpuOrb(const Stream& stream, const OrbOptions& options, std::optional<int> groups)
    : layout_(options),
      shape_{groups.value_or(kGroupsPerUnit * stream.gpu->compute_units()), kMaxGroupSize},
      pattern_(stream),
      batch_(stream),
      levels_(stream),
      tiles_(stream),
      taps_(stream),
      pyramid_(stream, 1, NewRoom::zeroed),
      counters_(stream),
      quadrants_(stream),
      found_(stream),
      ranked_(stream),
      slots_(stream, 1, NewRoom::zeroed),
      keypoints_(stream, 1, NewRoom::zeroed),
      descriptors_(stream, 1, NewRoom::zeroed),
      counts_(stream) {
  const OrbPattern pattern = make_orb_pattern(options);
  pattern_.write({&pattern, 1});
}

void GpuOrb::record_pyramid(Plan& plan, const Buffer<uchar>& input) {
  plan.launch(SACCADE_KERNEL(kOrbProgram, import_images), shape_, batch_, levels_, tiles_, input,
              pyramid_, counters_, quadrants_);
  for (int stage = 1; stage < layout_.stages(); ++stage) {
    plan.launch(SACCADE_KERNEL(kOrbProgram, resize_levels), shape_, batch_, levels_, tiles_, taps_,
                stage, pyramid_);
  }
}

void GpuOrb::record_detect(Plan& plan) {
  const OrbParams& params = layout_.params();
  plan.launch(SACCADE_KERNEL(kOrbProgram, find_corners), shape_, params, batch_, levels_, tiles_,
              pyramid_, counters_, quadrants_, found_);
  plan.launch(SACCADE_KERNEL(kOrbProgram, rank_corners), shape_, params, batch_, levels_, pyramid_,
              quadrants_, found_, counters_, ranked_);
  plan.launch(SACCADE_KERNEL(kOrbProgram, choose_corners), shape_, params, batch_, levels_,
              counters_, ranked_, slots_, counts_);
  plan.launch(SACCADE_KERNEL(kOrbProgram, describe_corners), shape_, params, batch_, levels_,
              pattern_, pyramid_, counters_, slots_, keypoints_, descriptors_);
}

void GpuOrb::record_describe(Plan& plan, const Buffer<OrbPatchPose>& poses,
                             const Buffer<int>& count, const Buffer<uint>& descriptors) {
  plan.launch(SACCADE_KERNEL(kOrbProgram, describe_keypoints), shape_, layout_.params(), levels_,
              pattern_, pyramid_, count, poses, descriptors);
}

void GpuOrb::prepare(std::span<const OrbImage> images) {
  if (!layout_.arrange(images)) return;
  try {
    OrbBatchParams batch = make_tiles();
    batch.levels = static_cast<int>(layout_.levels().size());
    batch.cells = layout_.quadrants();
    batch.slots = static_cast<int>(images.size()) * layout_.params().max_features;
    pyramid_.grow(layout_.pyramid_bytes());
    counters_.grow(batch.levels * kLevelCounters);
    quadrants_.grow(batch.cells);
    found_.grow(layout_.corners());
    ranked_.grow(layout_.corners());
    slots_.grow(batch.slots);
    keypoints_.grow(batch.slots);
    descriptors_.grow(batch.slots * kOrbWords);
    counts_.grow(images.size());
    batch_.write({&batch, 1});
    levels_.write(layout_.levels());
    tiles_.write(host_tiles_);
    taps_.write(layout_.taps());
  } catch (...) {
    // An allocation may have failed, so the next call must not assume that the buffers are ready.
    layout_.invalidate();
    throw;
  }
}

OrbBatchParams GpuOrb::make_tiles() {
  const std::span<const OrbLevel> levels = layout_.levels();
  const int border = layout_.params().border;
  OrbBatchParams batch{};
  host_tiles_.clear();
  for (int stage = 0; stage <= kOrbCornerStage; ++stage) {
    for (int index = 0; index < std::ssize(levels); ++index) {
      const OrbLevel& level = levels[index];
      if (stage == layout_.stage_of(level.octave)) {
        add_tiles(index, 0, 0, level.width, level.height, kResizeTileWidth, kResizeTileHeight);
      } else if (stage == kOrbCornerStage && layout_.is_searched(level)) {
        add_tiles(index, (border - 1) / 4 * 4, border - 1, level.width - border - 1,
                  level.height - border - 1, kFastTileWidth, kFastTileHeight);
      }
    }
    batch.first_tile[stage + 1] = static_cast<int>(host_tiles_.size());
  }
  return batch;
}

void GpuOrb::add_tiles(int level, int left, int top, int right, int bottom, int width, int height) {
  for (int y = top; y < bottom; y += height) {
    for (int x = left; x < right; x += width) {
      host_tiles_.push_back({level, static_cast<ushort>(x), static_cast<ushort>(y)});
    }
  }
}

}  // namespace saccade::detail

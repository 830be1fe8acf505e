#include "features/orb/cpu_orb.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

#include "features/orb/kernels/corner_maths.h"
#include "imgproc/resize.hpp"

namespace saccade::detail {
namespace {

// The rows or features in one task of the thread pool.
constexpr int kResizeTaskRows = 16;
constexpr int kSearchTaskRows = 48;
constexpr int kTaskFeatures = 16;

/// Never shrinks, so that the elements keep their own memory.
template <class T>
void grow_to(std::vector<T>& values, std::size_t size) {
  if (values.size() < size) values.resize(size);
}

/// Features come in order of response, so their patches lie all over a level.
void prefetch_patch(const uchar* pyramid, const OrbLevel& level, OrbCorner corner) {
  constexpr int kRadius = 21;
  if (!is_inside(&level, corner_x(corner), corner_y(corner), kRadius)) return;
  const uchar* centre = pyramid + level.pixels + corner_y(corner) * level.pitch + corner_x(corner);
  for (int dy = -kRadius; dy <= kRadius; ++dy) {
    __builtin_prefetch(centre + dy * level.pitch - kRadius);
    __builtin_prefetch(centre + dy * level.pitch + kRadius);
  }
}

}  // namespace

CpuOrb::CpuOrb(ThreadPool& pool, const OrbOptions& options)
    : pool_(pool), layout_(options), pattern_(layout_.params(), make_orb_pattern(options)) {}

void CpuOrb::add_runs(int level, int first, int end, int length) {
  for (; first < end; first += length)
    runs_.push_back({level, first, std::min(first + length, end)});
}

void CpuOrb::build_pyramid(std::span<const GreyView> images, std::span<const GreyView> masks) {
  images_.clear();
  for (std::size_t index = 0; index < images.size(); ++index) {
    const int mask = mask_of(masks, index) != nullptr ? 0 : kOrbAbsent;
    images_.push_back({images[index].width, images[index].height, 0, mask});
  }
  layout_.arrange(images_);
  grow_to(pyramid_, layout_.pyramid_bytes());
  const std::span<const OrbLevel> levels = layout_.levels();
  for (int stage = 0; stage < layout_.stages(); ++stage) {
    runs_.clear();
    for (int index = 0; index < std::ssize(levels); ++index) {
      if (layout_.stage_of(levels[index].octave) != stage) continue;
      add_runs(index, 0, levels[index].height, kResizeTaskRows);
    }
    pool_.for_each(static_cast<int>(runs_.size()), [&](int run) {
      const int image = levels[runs_[run].level].image;
      if (stage == 0) {
        import_rows(runs_[run], images[image], mask_of(masks, image));
      } else {
        resize_level_rows(runs_[run]);
      }
    });
  }
}

void CpuOrb::import_rows(const Run& rows, const GreyView& image, const GreyView* mask) {
  const OrbLevel& level = layout_.levels()[rows.level];
  for (int y = rows.first; y < rows.end; ++y) {
    std::copy_n(image.data + y * stride_of(image), level.width,
                &pyramid_[level.pixels + y * level.pitch]);
    if (mask == nullptr) continue;
    const uchar* allowed = mask->data + y * stride_of(*mask);
    std::transform(allowed, allowed + level.width, &pyramid_[level.mask + y * level.pitch],
                   [](uchar value) { return value != 0 ? 255 : 0; });
  }
}

void CpuOrb::resize_level_rows(const Run& rows) {
  const OrbLevel& level = layout_.levels()[rows.level];
  const OrbLevel& source = layout_.levels()[level.source];
  const ResizeTap* taps = &layout_.taps()[level.taps];
  const auto resize_plane = [&](int from, int to) {
    resize_rows({&pyramid_[from], source.pitch, taps, taps + level.pitch, &pyramid_[to],
                 level.width, level.height, level.pitch},
                rows.first, rows.end);
  };
  resize_plane(source.pixels, level.pixels);
  if (level.mask == kOrbAbsent) return;
  resize_plane(source.mask, level.mask);
  if (rows.level < level.base_level) return;
  uchar* mask = &pyramid_[level.mask];
  uchar* first = mask + rows.first * level.pitch;
  std::transform(first, mask + rows.end * level.pitch, first,
                 [](uchar value) { return value == 255 ? 255 : 0; });
}

void CpuOrb::detect(std::span<Keypoint> keypoints, std::span<uchar> descriptors,
                    std::span<int> counts) {
  const std::span<const OrbLevel> levels = layout_.levels();
  const OrbParams& params = layout_.params();
  const int level_count = static_cast<int>(levels.size());
  grow_to(searches_, level_count);
  quadrants_.assign(layout_.quadrants(), 0);
  runs_.clear();
  for (int index = 0; index < level_count; ++index) {
    Search& search = searches_[index];
    search.scores.fill(0);
    search.first_band = static_cast<int>(runs_.size());
    if (layout_.is_searched(levels[index])) {
      add_runs(index, params.border, levels[index].height - params.border, kSearchTaskRows);
    }
    search.end_band = static_cast<int>(runs_.size());
  }
  grow_to(bands_, runs_.size());
  pool_.for_each(static_cast<int>(runs_.size()),
                 [&](int run) { find_corners(runs_[run], bands_[run]); });
  if (params.spread) pool_.for_each(level_count, [&](int index) { fill_quadrants(index); });
  pool_.for_each(static_cast<int>(runs_.size()),
                 [&](int run) { rank_corners(runs_[run].level, bands_[run]); });
  pool_.for_each(level_count, [&](int index) { choose_corners(index); });

  runs_.clear();
  std::ranges::fill(counts, 0);
  for (int index = 0; index < level_count; ++index) {
    const int image = levels[index].image;
    const int count = static_cast<int>(searches_[index].chosen.size());
    searches_[index].first_row = image * params.max_features + counts[image];
    counts[image] += count;
    add_runs(index, 0, count, kTaskFeatures);
  }
  pool_.for_each(static_cast<int>(runs_.size()),
                 [&](int run) { describe_corners(runs_[run], keypoints, descriptors); });
}

// The preselection threshold, given the corners found so far. More corners can only raise it.
int CpuOrb::min_fast_score(int level) {
  int wanted = preselection_count(layout_.params(), layout_.levels()[level].quota);
  for (int score = kFastScores - 1; score > 0; --score) {
    wanted -= std::atomic_ref(searches_[level].scores[score]).load(std::memory_order_relaxed);
    if (wanted <= 0) return score;
  }
  return 0;
}

void CpuOrb::find_corners(const Run& rows, Band& band) {
  const OrbParams& params = layout_.params();
  const OrbLevel* levels = layout_.levels().data();
  const OrbLevel& level = levels[rows.level];
  // Corners below the current preselection threshold need not be found, and cannot suppress those
  // above it. So the order in which bands run changes only their time. Spreading needs the weak
  // corners too.
  const int threshold = std::max(params.threshold, params.spread ? 0 : min_fast_score(rows.level));
  band.corners.clear();
  find_row_corners(pyramid_.data(), level, params.border, threshold, rows.first, rows.end,
                   band.scratch, band.corners);
  std::erase_if(band.corners, [&](OrbCorner corner) {
    return !passes_mask(pyramid_.data(), levels, &level, params, corner_x(corner),
                        corner_y(corner));
  });
  std::array<int, kFastScores> scores{};
  for (const OrbCorner corner : band.corners) ++scores[corner.rank];
  for (int score = 0; score < kFastScores; ++score) {
    if (scores[score] == 0) continue;
    std::atomic_ref(searches_[rows.level].scores[score])
        .fetch_add(scores[score], std::memory_order_relaxed);
  }
}

std::span<CpuOrb::Band> CpuOrb::bands_of(int level) {
  return {bands_.begin() + searches_[level].first_band, bands_.begin() + searches_[level].end_band};
}

void CpuOrb::fill_quadrants(int index) {
  const int border = layout_.params().border;
  const OrbLevel& level = layout_.levels()[index];
  for (const Band& band : bands_of(index)) {
    for (const OrbCorner corner : band.corners) {
      int& best = quadrants_[quadrant_index(&level, border, corner)];
      best = std::max(best, quadrant_key(&level, border, corner));
    }
  }
}

void CpuOrb::rank_corners(int index, Band& band) {
  const OrbParams& params = layout_.params();
  const OrbLevel& level = layout_.levels()[index];
  const uint least = min_fast_score(index);
  std::size_t kept = 0;
  for (const OrbCorner corner : band.corners) {
    const int tier =
        params.spread ? spread_tier(quadrants_.data(), &level, params.border, corner) : 0;
    if (tier == 0 && corner.rank < least) continue;
    const float response = params.harris ? harris_response_simd(pyramid_.data(), level,
                                                                corner_x(corner), corner_y(corner))
                                         : static_cast<float>(corner.rank);
    band.corners[kept++] = {corner.position, corner_rank(tier, response)};
  }
  band.corners.resize(kept);
}

void CpuOrb::choose_corners(int index) {
  const OrbLevel& level = layout_.levels()[index];
  std::vector<OrbCorner>& chosen = searches_[index].chosen;
  chosen.clear();
  for (const Band& band : bands_of(index))
    chosen.insert(chosen.end(), band.corners.begin(), band.corners.end());
  const auto is_better = [](OrbCorner a, OrbCorner b) { return corner_key(a) > corner_key(b); };
  if (std::ssize(chosen) > level.quota) {
    std::ranges::nth_element(chosen, chosen.begin() + level.quota, is_better);
    chosen.resize(level.quota);
  }
  std::ranges::sort(chosen, is_better);
}

void CpuOrb::describe_corners(const Run& run, std::span<Keypoint> keypoints,
                              std::span<uchar> descriptors) {
  const OrbParams& params = layout_.params();
  const OrbLevel& level = layout_.levels()[run.level];
  const Search& search = searches_[run.level];
  const uchar* pyramid = pyramid_.data();
  for (int at = run.first; at < run.end; ++at) {
    if (at + 1 < run.end) prefetch_patch(pyramid, level, search.chosen[at + 1]);
    const OrbCorner corner = search.chosen[at];
    const int row = search.first_row + at;
    OrbPatchPose pose{run.level, corner_x(corner), corner_y(corner), 0};
    pose.angle = patch_angle(pyramid, level, pattern_, pose.x, pose.y);
    describe_patch(pyramid, level, pattern_, pose, &descriptors[row * kOrbBytes]);
    std::array<int, kCrossPixels> cross{};
    if (has_subpixel_fit(params, &level, corner)) {
      for (int on = 0; on < kCrossPixels; ++on)
        cross[on] = cross_contrast(pyramid, &level, corner, on);
    }
    keypoints[row] = std::bit_cast<Keypoint>(make_keypoint(
        pyramid, layout_.levels().data(), &level, params, corner, cross.data(), pose.angle));
  }
}

void CpuOrb::describe(std::span<const OrbPatchPose> poses, std::span<uchar> descriptors) {
  const int count = static_cast<int>(poses.size());
  pool_.for_each(divide_up(count, kTaskFeatures), [&](int run) {
    for (int row = run * kTaskFeatures; row < std::min(count, (run + 1) * kTaskFeatures); ++row) {
      uchar* descriptor = &descriptors[row * kOrbBytes];
      const OrbPatchPose& pose = poses[row];
      if (pose.level == kOrbAbsent) {
        std::fill_n(descriptor, kOrbBytes, 0);
      } else {
        describe_patch(pyramid_.data(), layout_.levels()[pose.level], pattern_, pose, descriptor);
      }
    }
  });
}

}  // namespace saccade::detail

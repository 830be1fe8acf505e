#include "features/orb/cpu_orb.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

#include "features/orb/kernels/corner_maths.h"

namespace saccade::detail {
namespace {

constexpr int kResizeRun = 16;
constexpr int kSearchRun = 48;
constexpr int kFeatureRun = 32;

/// Never shrinks, so that the elements keep their own memory.
template <class T>
void make_room(std::vector<T>& values, std::size_t size) {
  if (values.size() < size) values.resize(size);
}

/// Features come in order of strength, so their patches lie all over a level.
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
    : pool_(pool), layout_(options), pattern_(layout_.settings(), make_orb_pattern(options)) {}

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
  make_room(pyramid_, layout_.pyramid_bytes());
  const std::span<const OrbLevel> levels = layout_.levels();
  for (int stage = 0; stage < layout_.stages(); ++stage) {
    runs_.clear();
    for (int index = 0; index < std::ssize(levels); ++index) {
      if (layout_.stage_of(levels[index].octave) != stage) continue;
      add_runs(index, 0, levels[index].height, kResizeRun);
    }
    pool_.for_each(static_cast<int>(runs_.size()), [&](int run) {
      const int image = levels[runs_[run].level].image;
      if (stage == 0) {
        import_rows(runs_[run], images[image], mask_of(masks, image));
      } else {
        shrink_rows(runs_[run]);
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

void CpuOrb::shrink_rows(const Run& rows) {
  const OrbLevel& level = layout_.levels()[rows.level];
  const OrbLevel& source = layout_.levels()[level.source];
  const OrbTap* taps = &layout_.taps()[level.taps];
  resize_rows(&pyramid_[source.pixels], source, level, taps, rows.first, rows.end,
              &pyramid_[level.pixels]);
  if (level.mask == kOrbAbsent) return;
  uchar* mask = &pyramid_[level.mask];
  resize_rows(&pyramid_[source.mask], source, level, taps, rows.first, rows.end, mask);
  if (rows.level < level.full) return;
  uchar* first = mask + rows.first * level.pitch;
  std::transform(first, mask + rows.end * level.pitch, first,
                 [](uchar value) { return value == 255 ? 255 : 0; });
}

void CpuOrb::detect(std::span<Keypoint> keypoints, std::span<uchar> descriptors,
                    std::span<int> counts) {
  const std::span<const OrbLevel> levels = layout_.levels();
  const OrbSettings& settings = layout_.settings();
  const int level_count = static_cast<int>(levels.size());
  make_room(searches_, level_count);
  quarters_.assign(layout_.quarters(), 0);
  runs_.clear();
  for (int index = 0; index < level_count; ++index) {
    Search& search = searches_[index];
    search.scores.fill(0);
    search.first_band = static_cast<int>(runs_.size());
    if (layout_.is_searched(levels[index])) {
      add_runs(index, settings.band, levels[index].height - settings.band, kSearchRun);
    }
    search.end_band = static_cast<int>(runs_.size());
  }
  make_room(bands_, runs_.size());
  pool_.for_each(static_cast<int>(runs_.size()),
                 [&](int run) { find_corners(runs_[run], bands_[run]); });
  pool_.for_each(level_count, [&](int index) { choose_corners(index); });

  runs_.clear();
  std::ranges::fill(counts, 0);
  for (int index = 0; index < level_count; ++index) {
    const int image = levels[index].image;
    const int count = static_cast<int>(searches_[index].chosen.size());
    searches_[index].first_row = image * settings.max_features + counts[image];
    counts[image] += count;
    add_runs(index, 0, count, kFeatureRun);
  }
  pool_.for_each(static_cast<int>(runs_.size()),
                 [&](int run) { describe_corners(runs_[run], keypoints, descriptors); });
}

// The first cut, as far as the corners found so far tell. More of them can only raise it.
int CpuOrb::least_score(int level) {
  int wanted = first_cut_count(layout_.settings(), layout_.levels()[level].quota);
  for (int score = kFastScores - 1; score > 0; --score) {
    wanted -= std::atomic_ref(searches_[level].scores[score]).load(std::memory_order_relaxed);
    if (wanted <= 0) return score;
  }
  return 0;
}

void CpuOrb::find_corners(const Run& rows, Band& band) {
  const OrbSettings& settings = layout_.settings();
  const OrbLevel* levels = layout_.levels().data();
  const OrbLevel& level = levels[rows.level];
  // What is sure to be cut need not be found, and cannot suppress what is not. So the order in
  // which bands run changes their time alone. Spreading takes corners from below the cut.
  const int threshold = std::max(settings.threshold, settings.spread ? 0 : least_score(rows.level));
  band.corners.clear();
  find_row_corners(pyramid_.data(), level, settings.band, threshold, rows.first, rows.end,
                   band.scratch, band.corners);
  std::erase_if(band.corners, [&](OrbCorner corner) {
    return !is_allowed(pyramid_.data(), levels, &level, settings, corner_x(corner),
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

void CpuOrb::choose_corners(int index) {
  const OrbSettings& settings = layout_.settings();
  const OrbLevel& level = layout_.levels()[index];
  Search& search = searches_[index];
  const std::span bands(bands_.begin() + search.first_band, bands_.begin() + search.end_band);
  if (settings.spread) {
    for (const Band& band : bands) {
      for (const OrbCorner corner : band.corners) {
        int& best = quarters_[quarter_index(&level, settings.band, corner)];
        best = std::max(best, quarter_bid(&level, settings.band, corner));
      }
    }
  }
  const uint least = least_score(index);
  std::vector<OrbCorner>& chosen = search.chosen;
  chosen.clear();
  for (const Band& band : bands) {
    for (const OrbCorner corner : band.corners) {
      const int tier =
          settings.spread ? spread_tier(quarters_.data(), &level, settings.band, corner) : 0;
      if (tier == 0 && corner.rank < least) continue;
      const float strength =
          settings.harris
              ? vector_harris_strength(pyramid_.data(), level, corner_x(corner), corner_y(corner))
              : static_cast<float>(corner.rank);
      chosen.push_back({corner.position, corner_rank(tier, strength)});
    }
  }
  const auto is_better = [](OrbCorner a, OrbCorner b) { return corner_key(a) > corner_key(b); };
  if (std::ssize(chosen) > level.quota) {
    std::ranges::nth_element(chosen, chosen.begin() + level.quota, is_better);
    chosen.resize(level.quota);
  }
  std::ranges::sort(chosen, is_better);
}

void CpuOrb::describe_corners(const Run& run, std::span<Keypoint> keypoints,
                              std::span<uchar> descriptors) {
  const OrbSettings& settings = layout_.settings();
  const OrbLevel& level = layout_.levels()[run.level];
  const Search& search = searches_[run.level];
  const uchar* pyramid = pyramid_.data();
  for (int at = run.first; at < run.end; ++at) {
    if (at + 1 < run.end) prefetch_patch(pyramid, level, search.chosen[at + 1]);
    const OrbCorner corner = search.chosen[at];
    const int row = search.first_row + at;
    OrbSite site{run.level, corner_x(corner), corner_y(corner), 0};
    site.angle = patch_angle(pyramid, level, pattern_, site.x, site.y);
    describe_patch(pyramid, level, pattern_, site, &descriptors[row * kOrbBytes]);
    std::array<int, kCrossPixels> cross{};
    if (is_refined(settings, &level, corner)) {
      for (int on = 0; on < kCrossPixels; ++on)
        cross[on] = cross_contrast(pyramid, &level, corner, on);
    }
    keypoints[row] = std::bit_cast<Keypoint>(make_keypoint(
        pyramid, layout_.levels().data(), &level, settings, corner, cross.data(), site.angle));
  }
}

void CpuOrb::describe(std::span<const OrbSite> sites, std::span<uchar> descriptors) {
  const int count = static_cast<int>(sites.size());
  pool_.for_each(divide_up(count, kFeatureRun), [&](int run) {
    for (int row = run * kFeatureRun; row < std::min(count, (run + 1) * kFeatureRun); ++row) {
      uchar* descriptor = &descriptors[row * kOrbBytes];
      const OrbSite& site = sites[row];
      if (site.level == kOrbAbsent) {
        std::fill_n(descriptor, kOrbBytes, 0);
      } else {
        describe_patch(pyramid_.data(), layout_.levels()[site.level], pattern_, site, descriptor);
      }
    }
  });
}

}  // namespace saccade::detail

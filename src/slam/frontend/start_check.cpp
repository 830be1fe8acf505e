#include "slam/frontend/start_check.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "tracking/coarse_alignment.hpp"

namespace saccade::detail {
namespace {

// Over more frames, a sensor's distortions would set near and far things apart too.
constexpr int kFramesChecked = 5;
// The background must have this share of the cells, and so must a thing that is checked.
constexpr double kMinShare = 0.02;
// Something moves if the background fits the whole foreground's motion this many times as badly as
// its own. Still scenes reach 1.8, and a floor that can slide fits both.
constexpr double kMinMisfit = 2.3;
// It is then each thing that fits the background's motion this badly, and the other way round.
constexpr double kMinMisfitOfThing = 1.7;
// A thing in the first frame is one that moves now if this share of its cells do.
constexpr double kMinOverlap = 0.3;

/// It is empty for too few cells.
std::optional<CoarseView> view_of(ThreadPool& threads, const DepthCells& cells,
                                  std::span<const uchar> flags, uchar wanted) {
  std::vector<float> metres(flags.size());
  std::ranges::transform(cells.metres(), flags, metres.begin(),
                         [&](float depth, uchar flag) { return flag == wanted ? depth : 0; });
  if (cells.size() - std::ranges::count(metres, 0.0F) < kMinShare * cells.size())
    return std::nullopt;
  return CoarseView(coarsened(threads, cells.camera(), cells.undistorted(std::move(metres))));
}

void mark_region(std::span<const CellRun> runs, int region, std::span<uchar> flags) {
  for (const CellRun& run : runs) {
    if (run.region == region) std::fill_n(&flags[run.first], run.end - run.first, 1);
  }
}

/// The mean point-to-plane distance, in sigmas, up to a limit.
double misfit(const CoarseView& first, const CoarseView& second, const Pose& first_from_second) {
  constexpr float kMaxSigmas = 5;
  // No layer counts as fitting better than this, so that exact depth does not make ratios large.
  constexpr double kLeastSigmas = 0.3;
  double sum = 0;
  double count = 0;
  for_each_projection(first, second, to_rigid(first_from_second), 1, [&](const SurfelPair& pair) {
    const Surfel& surfel = first.surfels[pair.onto];
    sum += std::min(std::abs(dot_product(surfel.normal, pair.gap)) / depth_noise(surfel.depth),
                    kMaxSigmas);
    ++count;
  });
  return std::max((sum + kMaxSigmas) / (count + 1), kLeastSigmas);
}

}  // namespace

std::vector<uchar> StartCheck::find(ThreadPool& threads, const DepthCells& cells) {
  if (frames_ == kFramesChecked) return {};
  const std::vector<uchar> is_foreground = find_foreground(cells);
  const std::vector<CellRun> things = find_regions(cells, is_foreground);
  const std::optional<CoarseView> background = view_of(threads, cells, is_foreground, 0);
  const std::optional<CoarseView> foreground = view_of(threads, cells, is_foreground, 1);
  if (frames_++ == 0) {
    first_background_ = background;
    first_foreground_ = foreground;
    first_things_ = things;
    return {};
  }
  if (!background || !foreground || !first_background_ || !first_foreground_) return {};
  const auto first_of = [&](const CoarseView& view) -> const CoarseView& {
    return &view == &*background ? *first_background_ : *first_foreground_;
  };
  const auto align = [&](const CoarseView& view, const Pose& guess) {
    return align_views(first_of(view), view, guess, {.first_gate = 0.1F}).first_from_second;
  };
  const auto misfit_ratio = [&](const CoarseView& view, const Pose& other, const Pose& own) {
    return misfit(first_of(view), view, other) / misfit(first_of(view), view, own);
  };
  const Pose still = align(*background, first_from_latest_);
  first_from_latest_ = align(*foreground, first_from_latest_);
  if (misfit_ratio(*background, first_from_latest_, still) < kMinMisfit) return {};
  first_from_latest_ = still;
  std::vector<int> sizes(things.size());
  for (const CellRun& run : things) sizes[run.region] += run.end - run.first;
  std::vector<uchar> moving;
  for (int region = 0; region < std::ssize(sizes); ++region) {
    if (sizes[region] < kMinShare * cells.size()) continue;
    std::vector<uchar> is_member(cells.size());
    mark_region(things, region, is_member);
    const std::optional<CoarseView> thing = view_of(threads, cells, is_member, 1);
    if (!thing) continue;
    const Pose own = align(*thing, still);
    if (std::min(misfit_ratio(*background, own, still), misfit_ratio(*thing, still, own)) <
        kMinMisfitOfThing)
      continue;
    moving.resize(cells.size());
    mark_region(things, region, moving);
    frames_ = kFramesChecked;
  }
  return moving;
}

void StartCheck::erase_from_first(const DepthCells& cells, std::span<const uchar> moving,
                                  Snapshot& view) const {
  std::vector<std::pair<int, int>> sizes_and_overlaps(first_things_.size());
  for (const auto& [first, end, region] : first_things_) {
    sizes_and_overlaps[region].first += end - first;
    sizes_and_overlaps[region].second +=
        std::reduce(&moving[first], &moving[first] + (end - first), 0);
  }
  std::vector<uchar> moved(moving.size());
  for (const auto& [first, end, region] : first_things_) {
    const auto [size, overlap] = sizes_and_overlaps[region];
    if (overlap >= kMinOverlap * size) std::fill_n(&moved[first], end - first, 1);
  }
  moved = widened(cells, moved);
  const std::vector<float> is_hole = cells.undistorted({moved.begin(), moved.end()});
  const Camera& coarse = cells.camera();
  const auto erase = [&](auto* pixels, const Camera& camera) {
    for (int y = 0; y < camera.height; ++y) {
      for (int x = 0; x < camera.width; ++x, ++pixels) {
        if (is_hole[y * coarse.height / camera.height * coarse.width +
                    x * coarse.width / camera.width] != 0)
          *pixels = 0;
      }
    }
  };
  erase(view.depth.data(), view.camera);
  erase(view.readings.metres.data(), view.readings.camera);
}

}  // namespace saccade::detail

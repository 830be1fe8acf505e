#include "flow/dense/schedule.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace saccade::detail {
namespace {

struct Preset {
  int finest_shift;
  /// This is for the finest level. Coarser ones are cheap, and get one more.
  int neighbour_passes;
  int finest_refinements;
  int coarse_refinements;
  FlowRefineParams refine_params;
};

constexpr std::array<Preset, 3> kPresets{{{2, 1, 1, 2, {3, 4, 3.4F}},  //
                                          {1, 1, 2, 2, {4, 3, 3.2F}},
                                          {0, 2, 4, 4, {5, 6, 3.6F}}}};

// The top level has at most this many pixels, unless it would then be narrower than a patch. A
// motion of a fifth of the frame is then shorter than a patch there.
constexpr int kTopPixels = 700;

// The smoothness weight shrinks by this factor for each level up, because a coarse level's flow
// changes more from one pixel to the next.
CONSTANT float kSmoothnessByLevel = 0.85F;

// This filter is wider than a mean of two pixels, which would alias.
constexpr FlowPyramidParams kHalving{.stride = 2, .taps = {0.18F, 0.32F, 0.32F, 0.18F}};
// A Gaussian with a sigma of 0.6 pixels.
constexpr FlowPyramidParams kSmoothing{.stride = 1, .taps = {0.17F, 0.66F, 0.17F, 0}};

// Matches are found on the first halved level that has at most this many pixels, if its sides have
// at least the second, and on so many levels in all.
constexpr int kMaxMatchedPixels = 160'000;
constexpr int kMinMatchedSide = 32;
constexpr int kMatchedLevels = 4;
// In nodes: how far away the neighbours are, in each round on a level.
constexpr std::array kMatchReaches{1, 4, 2, 1, 4, 2, 1, 1};

/// `pyramid` starts at the frame's own size.
std::vector<MatchPassParams> schedule_matches(const std::vector<FlowPyramidParams>& pyramid) {
  const int levels = static_cast<int>(pyramid.size());
  int finest = 1;
  while (finest < levels && area_of(pyramid[finest].to) > kMaxMatchedPixels) ++finest;
  if (finest == levels ||
      std::min(pyramid[finest].to.width, pyramid[finest].to.height) < kMinMatchedSide)
    return {};
  std::vector<MatchPassParams> passes;
  for (int shift = std::min(finest + kMatchedLevels, levels) - 1; shift >= finest; --shift) {
    const FlowLevel& level = pyramid[shift].to;
    const int step = shift == finest ? 3 : 2;
    const MatchGrid grid{level, step, divide_up(level.width, step), divide_up(level.height, step)};
    for (const int reach : kMatchReaches)
      passes.push_back({grid, passes.empty() ? MatchGrid{} : passes.back().grid, reach,
                        static_cast<int>(passes.size())});
  }
  return passes;
}

}  // namespace

FlowSchedule::FlowSchedule(FlowPreset preset, int width, int height) : frame{width, height, 0, 0} {
  const Preset& work = kPresets.at(static_cast<std::size_t>(preset));
  const auto side = [](int pixels, int shift) { return divide_up(pixels, 1 << shift); };
  int top = 0;
  while (side(width, top) * side(height, top) > kTopPixels &&
         side(std::min(width, height), top + 1) >= kFlowPatchSide) {
    ++top;
  }
  const int bottom = std::min(work.finest_shift, top);

  for (int shift = std::min(bottom, 1); shift <= top; ++shift) {
    FlowPyramidParams step = shift == 0 ? kSmoothing : kHalving;
    step.from = pyramid.empty() ? frame : pyramid.back().to;
    step.to = {side(width, shift), side(height, shift), shift, pyramid_size};
    pyramid.push_back(step);
    pyramid_size += area_of(step.to);
  }

  if (preset == FlowPreset::fine) match_passes = schedule_matches(pyramid);
  const int seeded = match_passes.empty() ? -1 : match_grid().level.shift;
  FlowLevel coarser{};
  for (auto step = pyramid.rbegin(); step != pyramid.rend() && step->to.shift >= bottom; ++step) {
    const bool is_finest = step->to.shift == bottom;
    FlowStage stage{.level = step->to,
                    .passes = {{step->to, coarser, 0}},
                    .is_seeded = step->to.shift == seeded,
                    .refinements = is_finest ? work.finest_refinements : work.coarse_refinements,
                    .refine_params = work.refine_params};
    stage.refine_params.smoothness *=
        std::pow(kSmoothnessByLevel, static_cast<float>(step->to.shift));
    for (int reach = work.neighbour_passes + (is_finest ? 0 : 1); reach > 0; --reach) {
      stage.passes.push_back({step->to, coarser, reach});
    }
    stages.push_back(stage);
    coarser = step->to;
  }
}

}  // namespace saccade::detail

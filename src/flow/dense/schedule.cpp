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

  FlowLevel coarser{};
  for (auto step = pyramid.rbegin(); step != pyramid.rend() && step->to.shift >= bottom; ++step) {
    const bool is_finest = step->to.shift == bottom;
    FlowStage stage{.passes = {{step->to, coarser, 0}},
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

#include "tracking/setup.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "rgbd/conversions.hpp"
#include "saccade/error.hpp"

namespace saccade::detail {
namespace {

// Coarse levels are lenient, to catch fast motion; the finest is strict, to leave out edges and
// noisy patches. Further levels repeat the last. The fields are described at IcpLevelParams.
constexpr std::array<IcpLevelParams, 3> kLevelSettings{{
    {.max_depth_gap = 0.02F,
     .min_normal_cosine = 0.92F,
     .huber_delta = 0.004F,
     .convergence_threshold = 2e-4F},
    {.max_depth_gap = 0.08F,
     .min_normal_cosine = 0.5F,
     .huber_delta = 0.01F,
     .convergence_threshold = 5e-4F},
    {.max_depth_gap = 0.15F,
     .min_normal_cosine = 0.5F,
     .huber_delta = 0.03F,
     .convergence_threshold = 1e-3F},
}};
// A level's max_spread, for pixels up to the size that the default ratio gives. It grows with
// larger pixels, as the range of depth across a slanted surface does.
constexpr float kFinestSpread = 0.05F;
// The most that max_spread grows to.
constexpr float kMaxSpread = 0.2F;
// The degeneracy check runs this many levels coarser than the default ratio's finest.
constexpr int kDegeneracyLevelOffset = 2;

// The most that pyramid_iterations may ask of one level.
constexpr int kMaxIterations = 100;

void check_options(const Camera& camera, const TrackerOptions& options) {
  check_depth_range(options.min_depth, options.max_depth);
  const int ratio = options.compute_size_ratio;
  if (ratio != 0 && ratio != 1 && ratio != 2 && ratio != 4 && ratio != 8) {
    throw InvalidArgument(fmt::format("compute_size_ratio is {}; give 1, 2, 4 or 8", ratio));
  }
  if (ratio > std::min(camera.width, camera.height)) {
    throw InvalidArgument(fmt::format("compute_size_ratio is {}, which leaves nothing of {}x{}",
                                      ratio, camera.width, camera.height));
  }
  const auto [fewest, most] = std::ranges::minmax(options.pyramid_iterations);
  if (fewest < 0 || most < 1 || most > kMaxIterations) {
    throw InvalidArgument(fmt::format("pyramid_iterations is {}; give 0 to {}, and not all 0",
                                      fmt::join(options.pyramid_iterations, ","), kMaxIterations));
  }
  if (const float threshold = options.icp_threshold.value_or(0);
      !std::isfinite(threshold) || threshold < 0) {
    throw InvalidArgument(
        fmt::format("icp_threshold is {}; give a finite number from 0, such as 1e-5", threshold));
  }
  const auto [groups, items] = options.reduction_shape;
  if (groups < 0 || groups > kMostReductionGroups || items < 0 || items > kMaxGroupSize ||
      items % kTeamSize != 0) {
    throw InvalidArgument(
        fmt::format("reduction_shape is {0},{1}; give up to {2} groups, of up to {3} work-items in "
                    "steps of {4}",
                    groups, items, kMostReductionGroups, kMaxGroupSize, kTeamSize));
  }
}

}  // namespace

TrackerSetup::TrackerSetup(const Camera& camera, const TrackerOptions& options)
    : camera_(camera), options_(options) {
  check_camera(camera);
  check_options(camera, options);
  const unsigned usual = default_downsample_ratio(camera);
  const unsigned ratio = options.compute_size_ratio != 0 ? options.compute_size_ratio : usual;
  common_.frame_width = camera.width;
  common_.ratio = static_cast<int>(ratio);
  common_.degeneracy_level =
      std::clamp(std::countr_zero(usual) + kDegeneracyLevelOffset - std::countr_zero(ratio), 0,
                 kMaxLevels - 1);
  common_.max_correction = 1e9F;  // A Tracker on its own holds no fit back.
  common_.noise_scale = 1;
  common_.first_stage = kStageFitCheck;
  for (int index = 0; index < kMaxLevels; ++index) {
    IcpLevelParams& level = common_.levels[index];
    level = kLevelSettings[std::min<std::size_t>(index, kLevelSettings.size() - 1)];
    level.camera = to_pinhole(downsampled(camera, common_.ratio << index));
    level.offset = pyramid_size_;
    const auto coarseness = static_cast<float>(std::max((ratio << index) / usual, 1U));
    level.max_spread = std::min(kFinestSpread * coarseness, kMaxSpread);
    level.convergence_threshold = options.icp_threshold.value_or(level.convergence_threshold);
    level.max_iterations = options.pyramid_iterations[index];
    level.next_stage = common_.first_stage;
    if (level.max_iterations > 0) common_.first_stage = index;
    pyramid_size_ += pixel_count(level.camera);
  }
  common_.level_count = std::max(common_.first_stage, common_.degeneracy_level) + 1;
}

TrackParams TrackerSetup::params_for(const DepthView& depth, const Camera& model_camera,
                                     const Pose& model_from_guess) const {
  TrackParams params = common_;
  params.guess = to_rigid(model_from_guess);
  params.model_camera = to_pinhole(model_camera);
  params.depth = uploaded_format(depth, camera_, options_.min_depth, options_.max_depth);
  return params;
}

Camera TrackerSetup::tracking_camera() const { return downsampled(camera_, common_.ratio); }

int TrackerSetup::max_passes() const {
  constexpr int kCheckPasses = 2;
  return std::reduce(options_.pyramid_iterations.begin(), options_.pyramid_iterations.end(),
                     kCheckPasses);
}

}  // namespace saccade::detail

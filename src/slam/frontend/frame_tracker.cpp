#include "slam/frontend/frame_tracker.hpp"

#include <cmath>

#include "rgbd/conversions.hpp"
#include "tracking/result.hpp"

namespace saccade::detail {
namespace {

// The model is rendered anew for a guess that is farther from its pose than either of these, since
// too much of the frame would fall outside it.
constexpr double kMaxModelMetres = 0.15;
constexpr double kMaxModelRadians = 0.15;

bool is_near(const Pose& world_from_a, const Pose& world_from_b) {
  const auto [rotation, shift] = inverse(world_from_a) * world_from_b;
  const double cosine = (rotation[0] + rotation[4] + rotation[8] - 1) / 2;
  return std::hypot(shift[0], shift[1], shift[2]) < kMaxModelMetres &&
         cosine > std::cos(kMaxModelRadians);
}

// Relative to the point-to-plane term.
constexpr float kPhotometricWeight = 10;
// In metres and radians: a fit that is farther from the guess needs more evidence.
constexpr float kMaxSureCorrection = 0.04F;
// So does one that pairs under this share of the readings that project onto the model.
constexpr float kMinSureShare = 0.7F;

/// ICP aligns some of a rough sensor's noise, which must not count as shape. But the two sides'
/// normals also disagree at fine shape, so a little is given back, which for a smooth sensor is
/// all.
float noise_margin_of(float roughness) {
  constexpr float kHarmlessVariance = 0.03F;
  return std::clamp(0.5F * (roughness - 0.8F), 0.0F, 0.4F) -
         kHarmlessVariance / std::max(square(roughness), kHarmlessVariance);
}

std::unique_ptr<Pipeline> make_pipeline(const std::shared_ptr<Volume>& volume,
                                        const TrackerSetup& setup) {
  volume->check_view(setup.camera());
  return volume->context().gpu() ? make_gpu_pipeline(volume, setup)
                                 : make_cpu_pipeline(volume, setup);
}

}  // namespace

Pose Attempt::end_pose() const {
  return orthonormalized(world_from_model * to_pose(report.search.model_from_camera));
}

ColorMotion Attempt::color_motion() const {
  const Twist motion = twist_of(report.search.model_from_camera);
  return {scaled_twist(motion, params.color_delay), scaled_twist(motion, params.readout_share)};
}

FrameTracker::FrameTracker(const std::shared_ptr<Volume>& volume, const TrackerSetup& setup,
                           const SlamOptions& options, const KeyframeGraph& graph)
    : volume_(volume),
      graph_(graph),
      setup_(setup),
      tracking_rate_(options.tracking_rate),
      least_noise_(options.depth_noise),
      pipeline_(make_pipeline(volume, setup)),
      reference_(*pipeline_, setup.tracking_camera()) {}

void FrameTracker::begin(const Frame& frame, bool is_first, bool fuses, StageTimes* times) {
  frame_ = &frame;
  is_first_ = is_first;
  fuses_ = fuses;
  times_ = times;
}

Attempt FrameTracker::search(const SearchRequest& request) {
  Attempt attempt{.is_consecutive = request.is_consecutive};
  if (is_first_) {
    world_from_model_ = request.guess;
  } else if (!is_near(world_from_model_, request.guess)) {
    render_model_at(request.guess);
    attempt.is_consecutive = false;
  }
  attempt.world_from_model = world_from_model_;
  TrackParams& params = attempt.params = params_from(request.guess);
  params.is_first = static_cast<int>(is_first_);
  const ColorView& color = frame_->color;
  if (attempt.is_consecutive) {
    shutter_.configure(params);
    params.color_delay = color.delay / static_cast<float>(tracking_rate_);
  }
  if (has_pixels(color) && uses_color_) {
    if (request.keyframe >= 0)
      reference_.configure(params, graph_.keyframes, request.keyframe, world_from_model_);
    params.photometric_weight = color.registered ? kPhotometricWeight : 0;
  }
  // A GPU must make room for colour before it knows the verdict, and a lost frame must not do so.
  const bool may_accept =
      request.may_accept && (!has_pixels(color) || !fuses_ || volume_->pool().has_color());
  params.max_correction = may_accept ? kMaxSureCorrection : 0;
  params.min_sure_share = kMinSureShare;
  params.noise_scale = noise_scale_;
  params.noise_margin = noise_margin_of(roughness_);

  const FrameOutcome outcome =
      pipeline_->process(*frame_, params, world_from_model_, may_accept && fuses_, times_);
  has_searched_ = true;
  attempt.report = outcome.report;
  attempt.result = make_tracking_result(params, outcome.report, world_from_model_);
  if (attempt.verdict() == kFits) on_accepted(attempt, outcome.map_full);
  return attempt;
}

void FrameTracker::accept(Attempt& attempt) {
  const Pose& pose = attempt.result.world_from_camera;
  const bool has_its_model = attempt.world_from_model == world_from_model_;
  if (!has_its_model) render_model_at(pose);
  TrackParams params = params_from(pose);
  // As for a first frame, the guess is taken as it is.
  params.is_first = 1;
  params.readout_share = has_its_model ? attempt.params.readout_share : 0;
  on_accepted(attempt,
              pipeline_->process(*frame_, params, world_from_model_, fuses_, times_).map_full);
}

void FrameTracker::learn_noise(float roughness, float range) {
  // The mean is over about this many estimates, so that one rough view counts for little.
  constexpr int kMaxEstimates = 8;
  noise_estimates_ = std::min(noise_estimates_ + 1, kMaxEstimates);
  roughness_ += (roughness - roughness_) / static_cast<float>(noise_estimates_);
  noise_scale_ =
      std::max(noise_scale_of(roughness_), least_noise_ * square(range) / depth_noise(range));
  volume_->pool().widen_truncation((noise_scale_ - 1) * depth_noise(range));
}

void FrameTracker::render_model_at(const Pose& world_from_model) {
  pipeline_->render_model(world_from_model);
  world_from_model_ = world_from_model;
  model_view_.reset();
}

const CoarseView& FrameTracker::model_view() {
  if (!model_view_)
    model_view_.emplace(
        coarsened(volume_->context().pool(), setup_.tracking_camera(), pipeline_->model_depths()));
  return *model_view_;
}

void FrameTracker::reset() {
  pipeline_->clear_model();
  reference_.reset();
  shutter_ = {};
  roughness_ = 0;
  noise_scale_ = 1;
  noise_estimates_ = 0;
  volume_->pool().widen_truncation(0);
  model_view_.reset();
  has_searched_ = false;
}

TrackParams FrameTracker::params_from(const Pose& guess) const {
  return setup_.params_for(frame_->depth, setup_.tracking_camera(),
                           inverse(world_from_model_) * guess);
}

void FrameTracker::on_accepted(Attempt& attempt, bool map_full) {
  attempt.is_accepted = true;
  attempt.map_full = map_full;
  world_from_model_ = attempt.result.world_from_camera;
  model_view_.reset();
  if (attempt.is_consecutive && is_plausible(attempt.verdict()))
    shutter_.update(attempt.params, attempt.report);
}

}  // namespace saccade::detail

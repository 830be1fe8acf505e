// What SLAM does with each frame, whatever the back end: where the search starts, and what
// follows when it fails.
#include "saccade/slam.hpp"

#include <cmath>

#include "imgproc/conversions.hpp"
#include "slam/pipeline.hpp"
#include "slam/shutter.hpp"
#include "tracking/request.hpp"
#include "tracking/result.hpp"

namespace saccade {
namespace {

// Beyond these, too much of a frame would fall outside the model, so it is rendered anew.
constexpr double kNearMetres = 0.15;
constexpr double kNearRadians = 0.15;

bool is_near(const Pose& world_from_a, const Pose& world_from_b) {
  const auto [rotation, shift] = inverse(world_from_a) * world_from_b;
  const double cosine = (rotation[0] + rotation[4] + rotation[8] - 1) / 2;
  return std::hypot(shift[0], shift[1], shift[2]) < kNearMetres && cosine > std::cos(kNearRadians);
}

// The share of the last frame's motion that is expected again. Under 1, errors die out.
constexpr float kMomentum = 0.7F;

}  // namespace

class Slam::Impl {
 public:
  Impl(const Device& device, const Camera& camera, const SlamOptions& options)
      : camera_(camera),
        options_(options),
        public_volume_(device, {options.voxel_size, options.min_depth, options.max_depth,
                                options.memory_budget}),
        volume_(public_volume_.volume_) {
    detail::check_camera(camera);
    volume_->check_view(camera);
    pipeline_ = volume_->context().gpu() ? detail::make_gpu_pipeline(volume_, camera)
                                         : detail::make_cpu_pipeline(volume_, camera);
  }

  SlamResult process(const Frame& frame) {
    detail::check_depth(frame.depth, camera_, volume_->context().backend());
    const Pose guess =
        frame.prior ? detail::checked_pose(*frame.prior, "the prior") : predicted_pose();
    SlamResult result;
    if (!state_.last_fused) state_.world_from_model = guess;
    attempt(frame.depth, guess, state_.last_was_tracked, result);

    const bool guess_may_be_at_fault =
        result.status == TrackingStatus::lost && result.reason != TrackingReason::too_few_readings;
    if (guess_may_be_at_fault && state_.last_fused && guess != *state_.last_fused) {
      attempt(frame.depth, *state_.last_fused, false, result);
    } else if (result.status == TrackingStatus::under_constrained && frame.prior) {
      result.map_full = !volume_->integrate(frame.depth, camera_, result.world_from_camera);
      result.fused = true;
      render_model(result.world_from_camera);
    }
    if (result.status == TrackingStatus::lost) result.world_from_camera = state_.last_pose;
    remember(result);
    return result;
  }

  TsdfVolume& volume() { return public_volume_; }

  void reset() {
    volume_->reset();
    pipeline_->clear_model();
    state_ = {};
  }

 private:
  struct State {
    Pose world_from_model;
    Pose last_pose;
    std::optional<Pose> last_fused;  // Empty until the first frame with readings.
    bool last_was_tracked = false;
    detail::Twist last_motion{};  // Zero unless the last two frames were both tracked.
    detail::ShutterEstimator shutter;
  };

  [[nodiscard]] Pose predicted_pose() const {
    return state_.last_pose *
           detail::to_pose(small_motion(scaled_twist(state_.last_motion, kMomentum)));
  }

  /// `follows_on` says that the model's pose is the last frame's, so that the motion from it is
  /// the camera's speed.
  void attempt(const DepthView& depth, const Pose& guess, bool follows_on, SlamResult& result) {
    if (!is_near(state_.world_from_model, guess)) {
      render_model(guess);
      follows_on = false;
    }
    detail::TrackRequest request = detail::make_track_request(
        depth, camera_, {options_.min_depth, options_.max_depth}, detail::tracking_camera(camera_),
        inverse(state_.world_from_model) * guess);
    request.is_first = static_cast<int>(!state_.last_fused);
    if (follows_on) state_.shutter.apply(request);

    const detail::FrameOutcome outcome =
        pipeline_->process(depth, request, state_.world_from_model,
                           options_.time_stages ? &result.stage_times : nullptr);
    static_cast<TrackingResult&>(result) =
        detail::make_tracking_result(request, outcome.report, state_.world_from_model);
    result.fused = result.status == TrackingStatus::tracked;
    result.map_full = outcome.map_full;
    if (!result.fused) return;
    state_.world_from_model = result.world_from_camera;
    if (follows_on) state_.shutter.learn(outcome.report);
  }

  void render_model(const Pose& world_from_model) {
    pipeline_->render_model(world_from_model);
    state_.world_from_model = world_from_model;
  }

  void remember(const SlamResult& result) {
    const bool tracked = result.status == TrackingStatus::tracked;
    state_.last_motion =
        tracked && state_.last_was_tracked
            ? twist_of(detail::to_rigid(inverse(state_.last_pose) * result.world_from_camera))
            : detail::Twist{};
    state_.last_was_tracked = tracked;
    state_.last_pose = result.world_from_camera;
    if (result.fused) state_.last_fused = result.world_from_camera;
  }

  Camera camera_;
  SlamOptions options_;
  TsdfVolume public_volume_;
  // Held here too, so that a caller who moves from volume() cannot pull it from under the pipeline.
  std::shared_ptr<detail::Volume> volume_;
  std::unique_ptr<detail::Pipeline> pipeline_;
  State state_;
};

Slam::Slam(const Device& device, const Camera& camera, const SlamOptions& options)
    : impl_(std::make_unique<Impl>(device, camera, options)) {}
Slam::Slam(Slam&& other) noexcept = default;
Slam& Slam::operator=(Slam&& other) noexcept = default;
Slam::~Slam() = default;

SlamResult Slam::process(const Frame& frame) { return impl_->process(frame); }

TsdfVolume& Slam::volume() { return impl_->volume(); }

Mesh Slam::mesh() { return volume().mesh(); }

void Slam::reset() { impl_->reset(); }

}  // namespace saccade

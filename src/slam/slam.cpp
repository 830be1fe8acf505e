// What SLAM does with each frame, whatever the back end: where the search starts, and what
// follows when it fails.
#include "saccade/slam.hpp"

#include <cmath>

#include "imgproc/conversions.hpp"
#include "slam/options.hpp"
#include "slam/pictures.hpp"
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
        options_(detail::checked_options(options)),
        public_volume_(device, detail::volume_options(options)),
        volume_(public_volume_.volume_),
        setup_(camera, detail::tracker_options(options)),
        state_{.last_pose = options_.initial_pose} {
    volume_->check_view(camera);
    pipeline_ = volume_->context().gpu() ? detail::make_gpu_pipeline(volume_, setup_)
                                         : detail::make_cpu_pipeline(volume_, setup_);
  }

  SlamResult process(const Frame& frame) {
    detail::check_depth(frame.depth, camera_, volume_->context().backend());
    const Pose guess =
        frame.prior ? detail::checked_pose(*frame.prior, "the prior") : predicted_pose();
    ++state_.frame;
    if (state_.last_placed && state_.frame % options_.tracking_rate != 0) {
      return {{.status = TrackingStatus::skipped, .world_from_camera = state_.last_pose}};
    }
    SlamResult result;
    if (!state_.last_placed) state_.world_from_model = guess;
    attempt(frame.depth, guess, state_.last_was_tracked, result);

    const bool guess_may_be_at_fault =
        result.status == TrackingStatus::lost && result.reason != TrackingReason::too_few_readings;
    if (guess_may_be_at_fault && state_.last_placed && guess != *state_.last_placed) {
      attempt(frame.depth, *state_.last_placed, false, result);
    } else if (result.status == TrackingStatus::under_constrained && frame.prior) {
      result.fused = fusion_is_due();
      if (result.fused) {
        result.map_full = !volume_->integrate(frame.depth, camera_, result.world_from_camera);
      }
      move_model(result.world_from_camera);
      state_.last_placed = result.world_from_camera;
    }
    if (result.status == TrackingStatus::lost) result.world_from_camera = state_.last_pose;
    remember(result);
    return result;
  }

  TsdfVolume& volume() { return public_volume_; }

  std::optional<Image<Rgb>> render_model(const std::optional<Pose>& viewpoint,
                                         const std::optional<Vec3>& light) {
    if (state_.frame > 0 && state_.frame % options_.rendering_rate != 0) return std::nullopt;
    return public_volume_.render(camera_, viewpoint.value_or(state_.last_pose), light);
  }

  Image<Rgb> render_tracking() {
    return detail::color_outcomes(
        state_.has_searched ? pipeline_->judge_pixels() : std::vector<std::uint8_t>{},
        setup_.tracking_camera());
  }

  void reset() {
    volume_->reset();
    pipeline_->clear_model();
    state_ = {.last_pose = options_.initial_pose};
  }

 private:
  struct State {
    Pose world_from_model;
    Pose last_pose;
    std::optional<Pose> last_placed;  // The last that was sure. Empty until a frame has readings.
    std::int64_t frame = -1;          // The last one's number.
    std::int64_t next_to_fuse = 0;
    bool has_searched = false;
    bool last_was_tracked = false;
    detail::Twist last_motion{};  // Zero unless the last two frames were both tracked.
    detail::ShutterEstimator shutter;
  };

  [[nodiscard]] bool fusion_is_due() const { return state_.frame >= state_.next_to_fuse; }

  [[nodiscard]] Pose predicted_pose() const {
    return state_.last_pose *
           detail::to_pose(small_motion(scaled_twist(state_.last_motion, kMomentum)));
  }

  /// `follows_on` says that the model's pose is the last frame's, so that the motion from it is
  /// the camera's speed.
  void attempt(const DepthView& depth, const Pose& guess, bool follows_on, SlamResult& result) {
    if (!is_near(state_.world_from_model, guess)) {
      move_model(guess);
      follows_on = false;
    }
    detail::TrackRequest request =
        setup_.request(depth, setup_.tracking_camera(), inverse(state_.world_from_model) * guess);
    request.is_first = static_cast<int>(!state_.last_placed);
    if (follows_on) state_.shutter.apply(request);

    const detail::FrameOutcome outcome =
        pipeline_->process(depth, request, state_.world_from_model, fusion_is_due(),
                           options_.time_stages ? &result.stage_times : nullptr);
    state_.has_searched = true;
    static_cast<TrackingResult&>(result) =
        detail::make_tracking_result(request, outcome.report, state_.world_from_model);
    if (result.status != TrackingStatus::tracked) return;
    result.fused = fusion_is_due();
    result.map_full = outcome.map_full;
    state_.world_from_model = result.world_from_camera;
    state_.last_placed = result.world_from_camera;
    if (follows_on) state_.shutter.learn(outcome.report);
  }

  void move_model(const Pose& world_from_model) {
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
    const int rate = options_.integration_rate;
    if (result.fused) state_.next_to_fuse = (state_.frame / rate + 1) * rate;
  }

  Camera camera_;
  SlamOptions options_;
  TsdfVolume public_volume_;
  // Held here too, so that a caller who moves from volume() cannot pull it from under the pipeline.
  std::shared_ptr<detail::Volume> volume_;
  detail::TrackerSetup setup_;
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

std::optional<Image<Rgb>> Slam::render_model(const std::optional<Pose>& viewpoint,
                                             const std::optional<Vec3>& light) {
  return impl_->render_model(viewpoint, light);
}

Image<Rgb> Slam::render_tracking() { return impl_->render_tracking(); }

void Slam::reset() { impl_->reset(); }

}  // namespace saccade

// What SLAM does with each frame, whatever the back end: where the search starts, and what
// follows when it fails.
#include "saccade/slam.hpp"

#include <fmt/core.h>

#include <cmath>

#include "rgbd/conversions.hpp"
#include "saccade/error.hpp"
#include "slam/atlas.hpp"
#include "slam/frontend/pictures.hpp"
#include "slam/frontend/pipeline.hpp"
#include "slam/frontend/shutter.hpp"
#include "slam/options.hpp"
#include "slam/saved_map.hpp"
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

// Of a pixel's colour, beside its depth.
constexpr float kPhotometricWeight = 10;
// How long colour is left out of tracking once it has disagreed with a shape that fits.
constexpr int kFramesWithoutColor = 10;
// What a frame fuses of a map that is being corrected.
constexpr int kKeyframesAFrame = 4;

std::unique_ptr<detail::Pipeline> make_pipeline(const std::shared_ptr<detail::Volume>& volume,
                                                const detail::TrackerSetup& setup) {
  volume->check_view(setup.camera());
  return volume->context().gpu() ? detail::make_gpu_pipeline(volume, setup)
                                 : detail::make_cpu_pipeline(volume, setup);
}

}  // namespace

class Slam::Impl {
 public:
  Impl(const Device& device, const Camera& camera, const SlamOptions& options)
      : camera_(camera),
        options_(detail::checked_options(options)),
        public_volume_(device, detail::volume_options(options)),
        volume_(public_volume_.volume_),
        setup_(camera, detail::tracker_options(options)),
        pipeline_(make_pipeline(volume_, setup_)),
        atlas_(device, *pipeline_, *volume_, setup_.tracking_camera(), options.close_loops),
        state_{.last_pose = options_.initial_pose} {}

  SlamResult process(const Frame& frame) {
    detail::check_depth(frame.depth, camera_, volume_->context().backend());
    detail::check_color(frame.color, volume_->context().backend());
    const std::optional<Pose> prior =
        frame.prior ? std::optional(detail::checked_pose(*frame.prior, "the prior")) : std::nullopt;
    SlamResult result;
    result.closed_loop = follow_correction(kKeyframesAFrame);
    ++state_.frame;
    if (state_.last_placed && state_.frame % options_.tracking_rate != 0) {
      result.status = TrackingStatus::skipped;
      result.world_from_camera = state_.last_pose;
      atlas_.anchor(result);
      return result;
    }
    const Pose guess = prior.value_or(predicted_pose());
    if (!state_.last_placed) state_.world_from_model = guess;
    attempt(frame, guess, state_.last_was_tracked, result);
    const bool prior_settles_it = result.status == TrackingStatus::under_constrained && prior;
    if (prior_settles_it) {
      fuse_as_guessed(frame, result);
    } else if (result.status == TrackingStatus::lost &&
               result.reason != TrackingReason::too_few_readings && state_.last_placed) {
      recover(frame, guess, result);
    }
    if (result.status == TrackingStatus::lost) result.world_from_camera = state_.last_pose;
    if (result.status == TrackingStatus::tracked || prior_settles_it) {
      atlas_.note_placed(frame, state_.color_motion, result);
    } else {
      atlas_.anchor(result);
    }
    remember(result);
    return result;
  }

  [[nodiscard]] Pose corrected_pose(const SlamResult& result) const {
    if (result.keyframe < 0) return result.world_from_camera;
    if (result.keyframe >= atlas_.state().graph.size()) {
      throw InvalidArgument(fmt::format(
          "the result is from keyframe {}, but this map has only {}; it is another map's",
          result.keyframe, atlas_.state().graph.size()));
    }
    return atlas_.pose_of(result.keyframe) * result.keyframe_from_camera;
  }

  /// Works on a correction that is under way, and returns whether that ended it.
  bool follow_correction(int keyframes) {
    const std::optional<Pose> new_from_old = atlas_.advance(keyframes);
    if (!new_from_old) return false;
    state_.last_pose = detail::orthonormalized(*new_from_old * state_.last_pose);
    state_.last_placed = detail::orthonormalized(*new_from_old * *state_.last_placed);
    move_model(*state_.last_placed);
    return true;
  }

  detail::SavedMap save() {
    return {options_.voxel_size, options_.truncation, volume_->contents(), atlas_.state(),
            state_.last_placed};
  }

  void load(detail::SavedMap map) {
    volume_->restore(map.volume);
    // Without keyframes, there is no telling what the volume came from.
    map.atlas.covers_map &=
        map.atlas.current >= 0 || map.volume.blocks.size() == detail::kFirstSlot;
    atlas_.restore(std::move(map.atlas));
    if (!map.last_pose) return;
    state_.last_placed = state_.last_pose = *map.last_pose;
    move_model(*map.last_pose);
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
    atlas_.restore({});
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
    std::int64_t next_with_color = 0;  // The next frame whose colour the tracker sees.
    // Of the last attempt.
    detail::ColorMotion color_motion{};
    bool color_disagreed = false;
  };

  [[nodiscard]] bool fusion_is_due() const { return state_.frame >= state_.next_to_fuse; }

  [[nodiscard]] Pose predicted_pose() const {
    return state_.last_pose *
           detail::to_pose(small_motion(scaled_twist(state_.last_motion, kMomentum)));
  }

  /// `follows_on` says that the model's pose is the last frame's, so that the motion from it is
  /// the camera's speed.
  void attempt(const Frame& frame, const Pose& guess, bool follows_on, SlamResult& result) {
    if (!is_near(state_.world_from_model, guess)) {
      move_model(guess);
      follows_on = false;
    }
    detail::TrackParams request = setup_.request(frame.depth, setup_.tracking_camera(),
                                                 inverse(state_.world_from_model) * guess);
    request.is_first = static_cast<int>(!state_.last_placed);
    if (follows_on) {
      state_.shutter.apply(request);
      request.color_delay = frame.color.delay / static_cast<float>(options_.tracking_rate);
    }
    if (detail::has_pixels(frame.color) && state_.frame >= state_.next_with_color) {
      atlas_.apply(request, state_.world_from_model);
      request.photometric_weight = frame.color.registered ? kPhotometricWeight : 0;
    }

    const detail::FrameOutcome outcome =
        pipeline_->process(frame, request, state_.world_from_model, fusion_is_due(),
                           options_.time_stages ? &result.stage_times : nullptr);
    state_.has_searched = true;
    static_cast<TrackingResult&>(result) =
        detail::make_tracking_result(request, outcome.report, state_.world_from_model);
    const detail::Twist motion = twist_of(outcome.report.search.model_from_camera);
    state_.color_motion = {scaled_twist(motion, request.color_delay),
                           scaled_twist(motion, request.readout_share)};
    state_.color_disagreed = outcome.report.search.verdict == detail::kWrongColor;
    if (result.status != TrackingStatus::tracked) return;
    result.fused = fusion_is_due();
    result.map_full = outcome.map_full;
    state_.world_from_model = result.world_from_camera;
    state_.last_placed = result.world_from_camera;
    if (follows_on) state_.shutter.learn(request, outcome.report);
  }

  void recover(const Frame& frame, const Pose& guess, SlamResult& result) {
    const bool shape_fitted = state_.color_disagreed;
    if (guess != *state_.last_placed) attempt(frame, *state_.last_placed, false, result);
    if (result.status != TrackingStatus::lost || !detail::has_pixels(frame.color)) return;
    relocalize(frame, result);
    // The camera cannot be found elsewhere, so the light or the scene has changed.
    if (result.status == TrackingStatus::lost && shape_fitted && state_.last_was_tracked) {
      state_.next_with_color = state_.frame + kFramesWithoutColor;
      attempt(frame, guess, false, result);
    }
  }

  /// The tracker's own verdict, on shape and colour, verifies each place.
  void relocalize(const Frame& frame, SlamResult& result) {
    const int last_keyframe = atlas_.state().current;
    const SlamResult lost = result;
    state_.next_with_color = 0;
    for (const auto& [keyframe, fit] : atlas_.recognise()) {
      atlas_.go_to(keyframe);
      attempt(frame, detail::orthonormalized(atlas_.pose_of(keyframe) * fit.first_from_second),
              false, result);
      result.relocalized = result.status == TrackingStatus::tracked;
      if (result.relocalized) return;
    }
    atlas_.go_to(last_keyframe);
    result = lost;
  }

  void fuse_as_guessed(const Frame& frame, SlamResult& result) {
    result.fused = fusion_is_due();
    if (result.fused) {
      result.map_full =
          !volume_->integrate(frame.depth, frame.color, camera_, result.world_from_camera);
    }
    move_model(result.world_from_camera);
    state_.last_placed = result.world_from_camera;
  }

  void move_model(const Pose& world_from_model) {
    pipeline_->render_model(world_from_model);
    state_.world_from_model = world_from_model;
  }

  void remember(const SlamResult& result) {
    const bool tracked = result.status == TrackingStatus::tracked;
    state_.last_motion =
        tracked && state_.last_was_tracked && !result.relocalized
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
  detail::Atlas atlas_;
  State state_;
};

Slam::Slam(const Device& device, const Camera& camera, const SlamOptions& options)
    : impl_(std::make_unique<Impl>(device, camera, options)) {}
Slam::Slam(Slam&& other) noexcept = default;
Slam& Slam::operator=(Slam&& other) noexcept = default;
Slam::~Slam() = default;

SlamResult Slam::process(const Frame& frame) { return impl_->process(frame); }

Pose Slam::corrected_pose(const SlamResult& result) const { return impl_->corrected_pose(result); }

bool Slam::finish() { return impl_->follow_correction(std::numeric_limits<int>::max()); }

TsdfVolume& Slam::volume() { return impl_->volume(); }

Mesh Slam::mesh() { return volume().mesh(); }

std::optional<Image<Rgb>> Slam::render_model(const std::optional<Pose>& viewpoint,
                                             const std::optional<Vec3>& light) {
  return impl_->render_model(viewpoint, light);
}

Image<Rgb> Slam::render_tracking() { return impl_->render_tracking(); }

void Slam::reset() { impl_->reset(); }

detail::SavedMap detail::SavedMap::of(Slam& slam) {
  slam.finish();
  return slam.impl_->save();
}

Slam detail::SavedMap::resume(const Device& device, const Camera& camera, SlamOptions options) && {
  options.voxel_size = voxel_size;
  options.truncation = truncation;
  Slam slam(device, camera, options);
  const std::size_t bytes = (volume.blocks.size() - kFirstSlot) * kBlockBytes;
  if (bytes > options.memory_budget) {
    throw LimitExceeded(fmt::format("the map's voxels take {} bytes, but memory_budget is {}",
                                    bytes, options.memory_budget));
  }
  slam.impl_->load(std::move(*this));
  return slam;
}

}  // namespace saccade

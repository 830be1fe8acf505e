// Drives SLAM on any device. For each frame: advance a loop correction, predict the pose, track,
// relocalise if that fails, and then choose or insert a keyframe and look for a loop.
#include "saccade/slam.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "rgbd/conversions.hpp"
#include "saccade/error.hpp"
#include "slam/backend/loop_closer.hpp"
#include "slam/frontend/keyframe_policy.hpp"
#include "slam/frontend/motion_model.hpp"
#include "slam/frontend/photometric_reference.hpp"
#include "slam/frontend/pictures.hpp"
#include "slam/frontend/pipeline.hpp"
#include "slam/frontend/rolling_shutter.hpp"
#include "slam/options.hpp"
#include "slam/saved_map.hpp"
#include "tracking/result.hpp"
#include "tracking/setup.hpp"

namespace saccade {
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
// Colour is left out of tracking for this many frames once it has contradicted geometry that fits.
constexpr int kFramesWithoutColor = 10;
// While a loop is being closed, each frame fuses this many keyframes into the rebuilt volume.
constexpr int kKeyframesFusedPerFrame = 4;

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
      : device_(device),
        camera_(camera),
        options_(detail::checked_options(options)),
        public_volume_(device, detail::volume_options(options)),
        volume_(public_volume_.volume_),
        setup_(camera, detail::tracker_options(options)),
        pipeline_(make_pipeline(volume_, setup_)),
        reference_(*pipeline_, setup_.tracking_camera()),
        policy_(setup_.tracking_camera(), volume_->options().memory_budget),
        motion_(options_.initial_pose) {}

  SlamResult process(const Frame& frame) {
    detail::check_depth(frame.depth, camera_, volume_->context().backend());
    detail::check_color(frame.color, volume_->context().backend());
    const std::optional<Pose> prior =
        frame.prior ? std::optional(detail::checked_pose(*frame.prior, "the prior")) : std::nullopt;
    SlamResult result;
    result.closed_loop = advance_correction(kKeyframesFusedPerFrame);
    ++state_.frame;
    if (state_.last_trusted && state_.frame % options_.tracking_rate != 0) {
      result.status = TrackingStatus::skipped;
      result.world_from_camera = motion_.pose();
      anchor(result);
      return result;
    }
    const Pose guess = prior.value_or(motion_.predict());
    if (!state_.last_trusted) state_.world_from_model = guess;
    track(frame, guess, motion_.was_tracked(), result);
    const bool resolved_by_prior = result.status == TrackingStatus::under_constrained && prior;
    if (resolved_by_prior) {
      fuse_at_prior(frame, result);
    } else if (result.status == TrackingStatus::lost &&
               result.reason != TrackingReason::too_few_readings && state_.last_trusted) {
      recover(frame, guess, result);
    }
    if (result.status == TrackingStatus::lost) result.world_from_camera = motion_.pose();
    if (result.status == TrackingStatus::tracked || resolved_by_prior) {
      on_tracked_frame(frame, result.world_from_camera);
    }
    anchor(result);
    motion_.update(result);
    const int rate = options_.integration_rate;
    if (result.fused) state_.next_to_fuse = (state_.frame / rate + 1) * rate;
    return result;
  }

  [[nodiscard]] Pose corrected_pose(const SlamResult& result) const {
    if (result.keyframe < 0) return result.world_from_camera;
    if (result.keyframe >= map_.graph.size()) {
      throw InvalidArgument(fmt::format(
          "the result is from keyframe {}, but this map has only {}; it is another map's",
          result.keyframe, map_.graph.size()));
    }
    return map_.graph.pose_of(result.keyframe) * result.keyframe_from_camera;
  }

  /// Fuses up to `keyframes` more for a loop correction that is under way, and returns whether that
  /// completed it.
  bool advance_correction(int keyframes) {
    if (!is_correcting()) return false;
    const Pose before = map_.graph.pose_of(map_.current);
    if (!back_end_->loops.advance(map_.graph, *volume_, keyframes)) return false;
    update_hops();
    // The camera moves with its keyframe.
    const Pose new_from_old = map_.graph.pose_of(map_.current) * inverse(before);
    motion_.set_pose(detail::orthonormalized(new_from_old * motion_.pose()));
    state_.last_trusted = detail::orthonormalized(new_from_old * *state_.last_trusted);
    render_model_at(*state_.last_trusted);
    return true;
  }

  detail::SavedMap save() {
    return {options_.voxel_size, options_.truncation, volume_->contents(), map_,
            state_.last_trusted};
  }

  void load(detail::SavedMap map) {
    volume_->restore(map.volume);
    // Without keyframes, there is no telling what the volume came from.
    map.keyframe_map.covers_volume &=
        map.keyframe_map.current >= 0 || map.volume.blocks.size() == detail::kFirstSlot;
    replace_keyframes(std::move(map.keyframe_map));
    if (!map.last_pose) return;
    state_.last_trusted = map.last_pose;
    motion_.set_pose(*map.last_pose);
    render_model_at(*map.last_pose);
  }

  TsdfVolume& volume() { return public_volume_; }

  std::optional<Image<Rgb>> render_model(const std::optional<Pose>& viewpoint,
                                         const std::optional<Vec3>& light) {
    if (state_.frame > 0 && state_.frame % options_.rendering_rate != 0) return std::nullopt;
    return public_volume_.render(camera_, viewpoint.value_or(motion_.pose()), light);
  }

  Image<Rgb> render_tracking() {
    return detail::color_outcomes(
        state_.has_searched ? pipeline_->classify_pixels() : std::vector<std::uint8_t>{},
        setup_.tracking_camera());
  }

  void reset() {
    volume_->reset();
    pipeline_->clear_model();
    replace_keyframes({});
    motion_ = detail::MotionModel(options_.initial_pose);
    state_ = {};
  }

 private:
  struct State {
    Pose world_from_model;
    std::optional<Pose> last_trusted;  // The last trusted pose. Empty until a frame has readings.
    std::int64_t frame = -1;           // The last frame's number.
    std::int64_t next_to_fuse = 0;
    bool has_searched = false;
    detail::RollingShutterEstimator shutter;
    std::int64_t next_with_color = 0;  // The next frame whose colour the tracker sees.
    // These two are from the last call of track().
    detail::ColorMotion color_motion{};
    bool color_disagreed = false;
  };

  struct BackEnd {
    detail::PlaceRecognizer places;
    detail::LoopCloser loops;
  };

  [[nodiscard]] bool fusion_is_due() const { return state_.frame >= state_.next_to_fuse; }

  /// `is_consecutive` says that the model's pose is the last frame's, so that the motion from it is
  /// the camera's speed.
  void track(const Frame& frame, const Pose& guess, bool is_consecutive, SlamResult& result) {
    if (!is_near(state_.world_from_model, guess)) {
      render_model_at(guess);
      is_consecutive = false;
    }
    detail::TrackParams params = setup_.params_for(frame.depth, setup_.tracking_camera(),
                                                   inverse(state_.world_from_model) * guess);
    params.is_first = static_cast<int>(!state_.last_trusted);
    if (is_consecutive) {
      state_.shutter.configure(params);
      params.color_delay = frame.color.delay / static_cast<float>(options_.tracking_rate);
    }
    set_photometric_reference(frame.color, params);

    const detail::FrameOutcome outcome =
        pipeline_->process(frame, params, state_.world_from_model, fusion_is_due(),
                           options_.time_stages ? &result.stage_times : nullptr);
    state_.has_searched = true;
    static_cast<TrackingResult&>(result) =
        detail::make_tracking_result(params, outcome.report, state_.world_from_model);
    const detail::Twist motion = twist_of(outcome.report.search.model_from_camera);
    state_.color_motion = {scaled_twist(motion, params.color_delay),
                           scaled_twist(motion, params.readout_share)};
    state_.color_disagreed = outcome.report.search.verdict == detail::kWrongColor;
    if (result.status != TrackingStatus::tracked) return;
    result.fused = fusion_is_due();
    result.map_full = outcome.map_full;
    state_.world_from_model = result.world_from_camera;
    state_.last_trusted = result.world_from_camera;
    if (is_consecutive) state_.shutter.update(params, outcome.report);
  }

  void set_photometric_reference(const ColorView& color, detail::TrackParams& params) {
    if (!detail::has_pixels(color) || state_.frame < state_.next_with_color) return;
    if (map_.current >= 0) {
      reference_.configure(params, map_.graph.keyframes, map_.current, state_.world_from_model);
    }
    params.photometric_weight = color.registered ? kPhotometricWeight : 0;
  }

  /// For a lost frame: tries the last trusted pose, then relocalisation, then depth alone.
  void recover(const Frame& frame, const Pose& guess, SlamResult& result) {
    const bool geometry_fitted = state_.color_disagreed;
    if (guess != *state_.last_trusted) track(frame, *state_.last_trusted, false, result);
    if (result.status != TrackingStatus::lost || !detail::has_pixels(frame.color)) return;
    relocalize(frame, result);
    // The camera cannot be found elsewhere, so the light or the scene has changed.
    if (result.status == TrackingStatus::lost && geometry_fitted && motion_.was_tracked()) {
      state_.next_with_color = state_.frame + kFramesWithoutColor;
      track(frame, guess, false, result);
    }
  }

  /// The tracker's own verdict, on geometry and colour, verifies each candidate place.
  void relocalize(const Frame& frame, SlamResult& result) {
    const int last_keyframe = map_.current;
    const SlamResult lost = result;
    state_.next_with_color = 0;
    for (const auto& [keyframe, fit] : recognize_places()) {
      set_current_keyframe(keyframe);
      track(frame, detail::orthonormalized(map_.graph.pose_of(keyframe) * fit.first_from_second),
            false, result);
      result.relocalized = result.status == TrackingStatus::tracked;
      if (result.relocalized) return;
    }
    set_current_keyframe(last_keyframe);
    result = lost;
  }

  /// The keyframes that the pipeline's last frame may show, best first.
  std::vector<detail::Place> recognize_places() {
    std::vector<int> candidates(map_.graph.size());
    std::iota(candidates.begin(), candidates.end(), 0);
    if (candidates.empty()) return {};
    detail::PlaceRecognizer& places = back_end().places;
    return places.find(places.describe(pipeline_->snapshot(false)), map_.graph.keyframes,
                       candidates);
  }

  /// For an under-constrained frame, whose prior has settled the motions that ICP could not.
  void fuse_at_prior(const Frame& frame, SlamResult& result) {
    result.fused = fusion_is_due();
    if (result.fused) {
      result.map_full =
          !volume_->integrate(frame.depth, frame.color, camera_, result.world_from_camera);
    }
    render_model_at(result.world_from_camera);
    state_.last_trusted = result.world_from_camera;
  }

  void render_model_at(const Pose& world_from_model) {
    pipeline_->render_model(world_from_model);
    state_.world_from_model = world_from_model;
  }

  /// Updates the keyframes for the pipeline's last frame, whose pose is trusted.
  void on_tracked_frame(const Frame& frame, const Pose& world_from_camera) {
    const detail::KeyframeDecision decision =
        policy_.decide(map_, world_from_camera, detail::has_pixels(frame.color));
    if (decision.breaks_coverage) {
      map_.covers_volume = false;
      cancel_correction();
    }
    if (decision.insert) {
      insert_keyframe(frame, world_from_camera);
    } else {
      set_current_keyframe(decision.keyframe);
    }
  }

  void insert_keyframe(const Frame& frame, const Pose& world_from_camera) {
    auto& [places, loops] = back_end();
    detail::Keyframe keyframe{world_from_camera, state_.color_motion, 0, pipeline_->snapshot(true)};
    keyframe.range = median_depth(keyframe.view);
    keyframe.landmarks = places.describe(keyframe.view);
    const int parent = map_.current;
    set_current_keyframe(map_.graph.add(std::move(keyframe), parent));
    // A prior is in the caller's world, which a correction would leave.
    if (frame.prior && parent >= 0) {
      cancel_correction();
    } else if (options_.close_loops && map_.covers_volume) {
      loops.detect_loop(map_.graph, places);
      update_hops();
    }
  }

  /// Gives the result's pose relative to the current keyframe, which a correction preserves.
  void anchor(SlamResult& result) const {
    result.keyframe = map_.current;
    if (map_.current < 0) return;
    result.keyframe_from_camera =
        inverse(map_.graph.pose_of(map_.current)) * result.world_from_camera;
  }

  void set_current_keyframe(int keyframe) {
    if (keyframe == map_.current) return;
    map_.current = keyframe;
    update_hops();
  }

  // Until a correction ends, the keyframes beyond its loop are still out of place.
  void update_hops() { policy_.update_hops(map_, !is_correcting()); }

  void replace_keyframes(detail::KeyframeMap map) {
    map_ = std::move(map);
    reference_.reset();
    policy_.reset();
    cancel_correction();
    if (map_.current >= 0) update_hops();
  }

  [[nodiscard]] bool is_correcting() const { return back_end_ && back_end_->loops.is_correcting(); }

  void cancel_correction() {
    if (back_end_) back_end_->loops.cancel();
  }

  BackEnd& back_end() {
    if (!back_end_) {
      back_end_ = std::make_unique<BackEnd>(
          BackEnd{detail::PlaceRecognizer(device_),
                  detail::LoopCloser(device_, setup_.tracking_camera(), volume_->options())});
    }
    return *back_end_;
  }

  Device device_;
  Camera camera_;
  SlamOptions options_;
  TsdfVolume public_volume_;
  // Held here too, so that a caller who moves from volume() cannot pull it from under the pipeline.
  std::shared_ptr<detail::Volume> volume_;
  detail::TrackerSetup setup_;
  std::unique_ptr<detail::Pipeline> pipeline_;
  detail::PhotometricReference reference_;
  detail::KeyframePolicy policy_;
  detail::MotionModel motion_;
  detail::KeyframeMap map_;
  std::unique_ptr<BackEnd> back_end_;  // Made at first use, so a scan without colour has none.
  State state_;
};

Slam::Slam(const Device& device, const Camera& camera, const SlamOptions& options)
    : impl_(std::make_unique<Impl>(device, camera, options)) {}
Slam::Slam(Slam&& other) noexcept = default;
Slam& Slam::operator=(Slam&& other) noexcept = default;
Slam::~Slam() = default;

SlamResult Slam::process(const Frame& frame) { return impl_->process(frame); }

Pose Slam::corrected_pose(const SlamResult& result) const { return impl_->corrected_pose(result); }

bool Slam::finish() { return impl_->advance_correction(std::numeric_limits<int>::max()); }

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

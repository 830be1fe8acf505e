#include "slam/system.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "rgbd/conversions.hpp"
#include "runtime/device_context.hpp"
#include "saccade/error.hpp"
#include "slam/frontend/pictures.hpp"
#include "slam/options.hpp"

namespace saccade::detail {
namespace {

// Colour is left out of tracking for this many frames once it has contradicted geometry that fits.
constexpr int kFramesWithoutColor = 10;
// While a loop is being closed, each frame fuses this many keyframes into the rebuilt volume.
constexpr int kKeyframesFusedPerFrame = 4;

// In view_distance()'s radians. After a larger step, or a larger error of prediction, the guess may
// be outside ICP's basin of convergence, so no fit is accepted without more evidence.
constexpr double kMaxPredictableStep = 0.08;
constexpr double kMaxPredictionError = 0.03;
// In the same unit: a camera whose recent steps were all smaller is unlikely to have leapt.
constexpr double kSlowStep = 0.04;
// A camera that may have moved farther since its last trusted frame is adrift.
constexpr double kMaxUnseenMotion = 0.15;
// In frames: a camera that has been lost for no longer is probably still near.
constexpr int kBriefLoss = 4;
// The share of a step or of an error of prediction that is remembered a frame later.
constexpr double kErrorMemory = 0.7;

// In view_distance()'s radians, for a scene at most a metre away.
constexpr double kMaxLeapFromOdometry = 0.05;
// It is the confidence of a pose that rests on odometry.
constexpr float kOdometryConfidence = 0.1F;

/// A heuristic from 0 to 1: how well the frame fits where it overlaps the map, and how far it does.
float confidence_of(const Attempt& attempt) {
  constexpr float kFullOverlap = 0.5F;
  const TrackingResult& result = attempt.result;
  if (result.status != TrackingStatus::tracked) return 0;
  if (attempt.params.is_first != 0) return 1;
  return attempt.overlap_paired_share() * std::min(result.paired_share / kFullOverlap, 1.0F);
}

}  // namespace

SlamSystem::SlamSystem(const Device& device, const Camera& camera, const SlamOptions& options)
    : device_(device),
      camera_(camera),
      options_(checked_options(options)),
      public_volume_(device, volume_options(options)),
      volume_(public_volume_.volume_),
      tracker_(volume_, {camera, tracker_options(options)}, options_, map_.graph),
      localizer_(device, tracker_, map_.graph),
      policy_(tracker_.tracking_camera(), volume_->options().memory_budget),
      motion_(options_.initial_pose),
      mask_(DeviceContext::of(device)) {}

SlamResult SlamSystem::process(const Frame& given, const MotionHints& hints) {
  check_depth(given.depth, camera_, volume_->context().backend());
  check_color(given.color, volume_->context().backend());
  const std::optional<Pose> prior =
      given.prior ? std::optional(checked_pose(*given.prior, "the prior")) : std::nullopt;
  if (options_.localize && map_.graph.size() == 0)
    throw InvalidArgument("there is no map to localize in; load one that has keyframes");
  SlamResult result;
  if (prior && state_.last_trusted) {
    // A prior is in the caller's world, which a correction would leave.
    state_.had_prior = true;
    if (is_correcting()) cancel_correction();
  }
  result.closed_loop = advance_correction(kKeyframesFusedPerFrame);
  result.map_full = result.closed_loop && loops_->overflowed();
  state_.relied_on_odometry = false;
  ++state_.frame;
  if (state_.last_trusted && state_.frame % options_.tracking_rate != 0) {
    result.status = TrackingStatus::skipped;
    result.world_from_camera = motion_.pose();
    anchor(result);
    return result;
  }
  const bool fuses = !options_.localize && state_.frame >= state_.next_to_fuse;
  const Situation situation = situation_of(prior, hints);
  const std::vector<uchar> found_at_start = look_up_free_space(given, situation);
  Frame frame = given;
  GuessSource source = prior ? GuessSource::prior : GuessSource::motion_model;
  if (!prior && hints.previous_from_camera && motion_.was_trusted()) source = GuessSource::odometry;
  Attempt attempt;
  const auto mask_and_track = [&] {
    if (options_.moving_objects) mask_.find({found_at_start});
    if (!mask_.moving().empty()) frame.depth = mask_.still_depth();
    tracker_.begin(frame, !state_.last_trusted, fuses,
                   options_.time_stages ? &result.stage_times : nullptr);
    tracker_.set_uses_color(state_.frame >= state_.next_with_color &&
                            !has_left_keyframes(situation));
    attempt = track(situation, source, result);
  };
  if (FreeSpace* space = volume_->free_space()) {
    volume_->context().pool().run_beside(mask_and_track, [space] { space->catch_up(); });
  } else {
    mask_and_track();
  }
  static_cast<TrackingResult&>(result) = attempt.result;
  result.confidence = state_.relied_on_odometry ? kOdometryConfidence : confidence_of(attempt);

  state_.is_lost = result.status == TrackingStatus::lost;
  if (state_.is_lost) result.world_from_camera = motion_.pose();
  if (attempt.is_accepted) {
    result.fused = fuses;
    result.map_full |= attempt.map_full;
    const int rate = options_.integration_rate;
    if (fuses) {
      state_.next_to_fuse = (state_.frame / rate + 1) * rate;
      result.map_full |= !on_fused(result.world_from_camera);
    }
    if (state_.last_trusted) {
      const Pose step = inverse(situation.last_trusted) * result.world_from_camera;
      state_.speed = std::max(view_distance(step, range()), kErrorMemory * state_.speed);
    }
    on_trusted_frame(frame, attempt);
    const double error =
        view_distance(inverse(situation.guess) * result.world_from_camera, range());
    state_.prediction_error = std::max(error, kErrorMemory * state_.prediction_error);
    motion_.follow(result.world_from_camera, result.relocalized);
  } else if (state_.relied_on_odometry) {
    motion_.follow(result.world_from_camera, false);
  } else {
    motion_.halt(result.world_from_camera);
  }
  anchor(result);
  return result;
}

Situation SlamSystem::situation_of(const std::optional<Pose>& prior,
                                   const MotionHints& hints) const {
  const std::int64_t frames_since =
      (state_.frame - state_.last_trusted_frame) / options_.tracking_rate;
  Situation situation{.guess = motion_.predict(hints.periods),
                      .last_trusted = state_.last_trusted.value_or(Pose{}),
                      .undamped = motion_.extrapolate(hints.periods),
                      .keyframe = map_.current,
                      .has_guess = prior || !state_.is_lost,
                      .is_briefly_lost = frames_since <= kBriefLoss,
                      .is_adrift = !prior && !motion_.was_trusted() &&
                                   frames_since * state_.speed > kMaxUnseenMotion,
                      .is_consecutive = motion_.was_trusted()};
  if (prior) {
    situation.guess = *prior;
  } else if (hints.previous_from_camera && !state_.is_lost) {
    situation.guess = orthonormalized(motion_.pose() * *hints.previous_from_camera);
  }
  const bool is_slow = state_.speed < kSlowStep && !situation.is_adrift;
  situation.is_guess_close = prior || (!state_.is_lost && (hints.previous_from_camera || is_slow));
  return situation;
}

std::vector<uchar> SlamSystem::look_up_free_space(const Frame& frame, const Situation& situation) {
  if (volume_->free_space() == nullptr || (options_.localize && !options_.moving_objects))
    return {};
  mask_.cells().set(frame.depth, camera_, options_.min_depth);
  if (!options_.moving_objects) return {};
  if (!state_.last_trusted) start_.emplace();
  std::vector<uchar> moving =
      start_ ? start_->find(volume_->context().pool(), mask_.cells()) : std::vector<uchar>{};
  if (!moving.empty()) start_again_without(moving);
  // From a pose that may be far off, all of the scene would seem to have moved.
  const bool is_near = state_.last_trusted && (situation.has_guess || situation.is_briefly_lost);
  mask_.look_up(*volume_->free_space(), is_near ? std::optional(situation.guess) : std::nullopt);
  return moving;
}

bool SlamSystem::on_fused(const Pose& world_from_camera) {
  // Looking for ghosts takes a pass over all blocks.
  constexpr int kFramesBetweenErasures = 8;
  const bool fits = volume_->on_fused(camera_, world_from_camera, mask_.cells(), mask_.moving());
  if (options_.moving_objects && ++state_.frames_fused % kFramesBetweenErasures == 0)
    volume_->erase_ghosts();
  return fits;
}

void SlamSystem::start_again_without(std::span<const uchar> moving) {
  Keyframe& first = map_.graph.keyframes.front();
  start_->erase_from_first(mask_.cells(), moving, first.view);
  if (first.view.has_color()) first.landmarks = localizer_.places().describe(first.view);
  volume_->reset();
  fuse_keyframe(*volume_, first, first.world_from_camera);
  localizer_.forget();
  tracker_.render_model_at(*state_.last_trusted);
}

bool SlamSystem::has_left_keyframes(const Situation& situation) const {
  constexpr double kMaxSpacings = 2;
  return options_.localize && situation.is_consecutive &&
         view_distance(inverse(map_.graph.pose_of(map_.current)) * situation.guess, range()) >
             kMaxSpacings * kKeyframeSpacing;
}

bool SlamSystem::is_predictable(const Situation& situation) const {
  return situation.is_consecutive && state_.prediction_error < kMaxPredictionError &&
         view_distance(inverse(situation.last_trusted) * situation.undamped, range()) <
             kMaxPredictableStep;
}

Attempt SlamSystem::track(const Situation& situation, GuessSource source, SlamResult& result) {
  const bool is_first = !state_.last_trusted;
  Attempt first = tracker_.search({situation.guess, map_.current, situation.is_consecutive,
                                   is_first || is_predictable(situation)});
  if (first.verdict() == kTooFewReadings) {
    if (source == GuessSource::odometry) rely_on_odometry(first, situation.guess);
    return first;
  }
  if (first.is_accepted || is_first) {
    if (!first.is_accepted) tracker_.accept(first);
    localizer_.forget();
    return first;
  }

  std::optional<Placement> placement = localizer_.locate(first, situation);
  // With the map in doubt, a fit that leaps from the odometry's step is the less likely of the two.
  const bool leaps =
      placement && !placement->relocalized &&
      view_distance(inverse(situation.guess) * placement->attempt.result.world_from_camera,
                    std::min(range(), 1.0F)) > kMaxLeapFromOdometry;
  if ((!placement || leaps) && source == GuessSource::odometry &&
      !localizer_.contradicts(situation.guess)) {
    rely_on_odometry(first, situation.guess);
    placement = Placement{first, situation.keyframe};
  }
  if (!placement) {
    if (first.result.status != TrackingStatus::lost) {
      first.result = {.reason = TrackingReason::large_residual,
                      .residual = first.result.residual,
                      .paired_share = first.result.paired_share,
                      .iterations = first.result.iterations};
    }
    return first;
  }
  Attempt& attempt = placement->attempt;
  // A measured guess supplies the motions that the shape leaves unconstrained.
  if (attempt.result.status == TrackingStatus::under_constrained && source == GuessSource::odometry)
    rely_on_odometry(attempt, attempt.result.world_from_camera);
  if (attempt.result.status == TrackingStatus::tracked || source == GuessSource::prior) {
    tracker_.accept(attempt);
    localizer_.on_trusted(attempt.result.world_from_camera);
    set_current_keyframe(placement->keyframe);
    result.relocalized = placement->relocalized;
    if (placement->ignores_color) state_.next_with_color = state_.frame + kFramesWithoutColor;
  }
  return attempt;
}

void SlamSystem::rely_on_odometry(Attempt& attempt, const Pose& world_from_camera) {
  attempt.result.status = TrackingStatus::tracked;
  attempt.result.reason = TrackingReason::none;
  attempt.result.world_from_camera = world_from_camera;
  state_.relied_on_odometry = true;
}

std::string_view SlamSystem::loop_closure() const {
  if (options_.localize) return "the map is only localized in";
  if (!options_.close_loops) return "it is turned off";
  if (!map_.covers_volume) return "the keyframes do not cover the map, or have spent their budget";
  if (state_.had_prior) return "frames came with priors, which fix the world";
  return loops_ ? "on" : "there is no colour";
}

std::size_t SlamSystem::memory_held() const {
  std::size_t bytes = volume_memory() * (loops_ && loops_->has_volume() ? 2 : 1);
  for (const Keyframe& keyframe : map_.graph.keyframes) bytes += keyframe.memory_held();
  return bytes;
}

void SlamSystem::limit_growth(std::size_t bytes, bool with_color) {
  // Surface matters more than the next loop, so the second volume goes first.
  if (bytes < volume_memory() / 4 && loops_ && loops_->has_volume() && !is_correcting()) {
    release_spare_volume();
    bytes += volume_memory();
  }
  room_ = bytes;
  volume_->pool().limit_growth(bytes, with_color);
  policy_.limit_growth(bytes);
}

void SlamSystem::release_spare_volume() {
  if (loops_) loops_->release_volume();
}

void SlamSystem::release_workspace() {
  if (!is_correcting()) release_spare_volume();
  volume_->release_views();
}

Pose SlamSystem::corrected_pose(const SlamResult& result) const {
  if (result.keyframe < 0) return result.world_from_camera;
  if (result.keyframe >= map_.graph.size()) {
    throw InvalidArgument(
        fmt::format("the result is from keyframe {}, but this map has only {}; it is another map's",
                    result.keyframe, map_.graph.size()));
  }
  return map_.graph.pose_of(result.keyframe) * result.keyframe_from_camera;
}

bool SlamSystem::advance_correction(int keyframes) {
  if (!is_correcting()) return false;
  const Pose before = map_.graph.pose_of(map_.current);
  if (!loops_->advance(map_.graph, *volume_, keyframes)) return false;
  follow_keyframe(before);
  return true;
}

void SlamSystem::follow_keyframe(const Pose& before) {
  update_hops();
  const Pose new_from_old = map_.graph.pose_of(map_.current) * inverse(before);
  motion_.set_pose(orthonormalized(new_from_old * motion_.pose()));
  state_.last_trusted = orthonormalized(new_from_old * *state_.last_trusted);
  localizer_.forget();
  tracker_.render_model_at(*state_.last_trusted);
}

void SlamSystem::resume_from(int keyframe, const Pose& keyframe_from_camera) {
  const Pose pose = orthonormalized(map_.graph.pose_of(keyframe) * keyframe_from_camera);
  state_ = {.last_trusted = pose,
            .frame = state_.frame,
            .last_trusted_frame = state_.frame,
            .prediction_error = kMaxPredictionError};
  motion_.follow(pose, true);
  set_current_keyframe(keyframe);
  localizer_.forget();
  tracker_.render_model_at(pose);
}

void SlamSystem::lose_camera() {
  state_.is_lost = true;
  state_.last_trusted_frame = state_.frame - kBriefLoss;
  motion_.halt(motion_.pose());
  localizer_.forget();
}

bool SlamSystem::absorb(SlamSystem& other, const PoseEdge& edge) {
  const int first_new = map_.graph.size();
  map_.graph.append(std::move(other.map_.graph), edge);
  map_.covers_volume &= other.map_.covers_volume;
  bool fits = true;
  for (const Keyframe& keyframe : std::span(map_.graph.keyframes).subspan(first_new)) {
    fits &= fuse_keyframe(*volume_, keyframe, keyframe.world_from_camera);
  }
  update_hops();
  tracker_.render_model_at(*state_.last_trusted);
  other.reset();
  return fits;
}

std::optional<AdjustedKeyframes> SlamSystem::adjusted_keyframes(
    std::span<const PoseEdge> device_steps, const std::function<bool()>& should_stop) {
  const bool has_color = std::ranges::any_of(
      map_.graph.keyframes, [](const Keyframe& keyframe) { return keyframe.view.has_color(); });
  // No fisheye lens moves the pixels as this one does at another focal length. A stated noise
  // is a stereo rig's, whose depth itself rests on the focal length.
  const bool may_refocus = !camera_.distortion.fisheye && options_.depth_noise == 0;
  return adjust_keyframes(map_.graph, device_steps, has_color ? &localizer_.places() : nullptr,
                          may_refocus, DeviceContext::of(device_)->pool(), should_stop);
}

std::unique_ptr<Volume> SlamSystem::new_volume(std::size_t bytes) const {
  std::unique_ptr<Volume> volume = make_volume(device_, volume_->options());
  volume->pool().limit_growth(bytes, volume_->pool().has_color());
  return volume;
}

void SlamSystem::adopt(std::span<const Pose> poses, Volume& volume) {
  const Pose before = map_.graph.pose_of(map_.current);
  volume_->take(volume);
  for (std::size_t index = 0; index < poses.size(); ++index) {
    map_.graph.keyframes[index].world_from_camera = orthonormalized(poses[index]);
  }
  follow_keyframe(before);
}

SavedMap SlamSystem::save() {
  const FreeSpace* space = volume_->free_space();
  return {
      options_.voxel_size, options_.truncation,
      volume_->contents(), map_,
      state_.last_trusted, space != nullptr ? space->caught_up().contents() : FreeSpaceContents{}};
}

void SlamSystem::load(SavedMap map) {
  lacks_saved_free_space_ = map.free_space.cell_size == 0 && map.last_pose;
  volume_->restore(map.volume, std::move(map.free_space));
  // Without keyframes, there is no telling what the volume came from.
  map.keyframe_map.covers_volume &=
      map.keyframe_map.current >= 0 || map.volume.blocks.size() == kFirstSlot;
  replace_keyframes(std::move(map.keyframe_map));
  if (!map.last_pose) return;
  state_.last_trusted = map.last_pose;
  motion_.set_pose(*map.last_pose);
  tracker_.render_model_at(*map.last_pose);
  if (options_.localize) lose_camera();
}

void SlamSystem::reset() {
  volume_->reset();
  release_spare_volume();
  tracker_.reset();
  replace_keyframes({});
  motion_ = MotionModel(options_.initial_pose);
  mask_.clear();
  start_.reset();
  lacks_saved_free_space_ = false;
  state_ = {};
}

std::optional<Image<Rgb>> SlamSystem::render_model(const std::optional<Pose>& viewpoint,
                                                   const std::optional<Vec3>& light) {
  if (state_.frame > 0 && state_.frame % options_.rendering_rate != 0) return std::nullopt;
  return public_volume_.render(camera_, viewpoint.value_or(motion_.pose()), light);
}

Image<Rgb> SlamSystem::render_tracking() {
  return color_outcomes(
      tracker_.has_searched() ? tracker_.pipeline().classify_pixels() : std::vector<std::uint8_t>{},
      tracker_.tracking_camera());
}

void SlamSystem::on_trusted_frame(const Frame& frame, const Attempt& attempt) {
  const Pose& pose = attempt.result.world_from_camera;
  state_.last_trusted = pose;
  state_.last_trusted_frame = state_.frame;
  state_.readout = attempt.color_motion().readout;
  if (options_.localize) return set_current_keyframe(KeyframePolicy::nearest(map_, pose));
  const auto agrees = [&](const Keyframe& keyframe) {
    constexpr float kMaxConflict = 0.1F;
    return compare_views(coarse_view_of(keyframe.view),
                         coarse_view_of(tracker_.pipeline().snapshot(false)),
                         inverse(keyframe.world_from_camera) * pose)
               .conflict < kMaxConflict;
  };
  const KeyframeDecision decision = policy_.decide(map_, pose, has_pixels(frame.color), agrees);
  if (decision.breaks_coverage) {
    map_.covers_volume = false;
    cancel_correction();
  }
  if (decision.insert) {
    insert_keyframe(frame, attempt);
  } else {
    set_current_keyframe(decision.keyframe);
  }
}

void SlamSystem::insert_keyframe(const Frame& frame, const Attempt& attempt) {
  Keyframe keyframe{attempt.result.world_from_camera, attempt.color_motion(), 0,
                    tracker_.pipeline().snapshot(true)};
  keyframe.range = median_depth(keyframe.view);
  tracker_.learn_noise(measure_roughness(keyframe.view.readings), keyframe.range);
  const bool has_color = keyframe.view.has_color();
  if (has_color) keyframe.landmarks = localizer_.places().describe(keyframe.view);
  set_current_keyframe(map_.graph.add(std::move(keyframe), map_.current));
  if (options_.close_loops && map_.covers_volume && (has_color || loops_)) {
    if (!loops_) loops_.emplace(device_, tracker_.tracking_camera(), volume_->options());
    if (frame.prior) return;
    loops_->detect_loop(map_.graph, localizer_.places(),
                        loops_->has_volume() || volume_memory() <= room_);
    update_hops();
  }
}

void SlamSystem::anchor(SlamResult& result) const {
  result.keyframe = map_.current;
  if (map_.current < 0) return;
  result.keyframe_from_camera =
      inverse(map_.graph.pose_of(map_.current)) * result.world_from_camera;
}

void SlamSystem::set_current_keyframe(int keyframe) {
  if (keyframe == map_.current) return;
  map_.current = keyframe;
  update_hops();
}

// Until a correction ends, the keyframes beyond its loop are still out of place.
void SlamSystem::update_hops() {
  if (map_.current >= 0) policy_.update_hops(map_, !is_correcting());
}

void SlamSystem::replace_keyframes(KeyframeMap map) {
  map_ = std::move(map);
  tracker_.forget_reference();
  localizer_.forget();
  cancel_correction();
}

float SlamSystem::range() const {
  return map_.current < 0 ? Keyframe{}.range : map_.graph.keyframes[map_.current].range;
}

void SlamSystem::cancel_correction() {
  if (loops_) loops_->cancel();
  update_hops();
}

}  // namespace saccade::detail

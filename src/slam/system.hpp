// What stands behind a Slam. For each frame: advance a loop correction, predict the pose, track,
// look for more evidence if the fit is in doubt, and then choose or insert a keyframe.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "saccade/slam.hpp"
#include "slam/backend/global_adjustment.hpp"
#include "slam/backend/loop_closer.hpp"
#include "slam/frontend/keyframe_policy.hpp"
#include "slam/frontend/motion_model.hpp"
#include "slam/frontend/start_check.hpp"
#include "slam/localizer.hpp"
#include "slam/saved_map.hpp"
#include "volume/moving_mask.hpp"

namespace saccade::detail {

/// What a scan knows about a frame's motion.
struct MotionHints {
  /// The time since the last frame, divided by the time between that and the one before.
  float periods = 1;
  /// The step from the last frame that was not skipped, by odometry that has been right so far. It
  /// is the guess, and supplies what tracking cannot.
  std::optional<Pose> previous_from_camera = std::nullopt;
};

class SlamSystem {
 public:
  SlamSystem(const Device& device, const Camera& camera, const SlamOptions& options);

  static SlamSystem& of(Slam& slam) { return *slam.system_; }

  SlamResult process(const Frame& given, const MotionHints& hints = {});
  /// The camera's motion during the readout of the last frame whose pose was trusted.
  [[nodiscard]] const Twist& last_readout() const { return state_.readout; }
  /// Whether odometry supplied some or all of the last frame's pose.
  [[nodiscard]] bool relied_on_odometry() const { return state_.relied_on_odometry; }
  /// What moved in the last frame that was not skipped.
  [[nodiscard]] const MovingMask& mask() const { return mask_; }
  [[nodiscard]] const Camera& camera() const { return camera_; }
  [[nodiscard]] const SlamOptions& options() const { return options_; }
  /// It is null if the map has none.
  [[nodiscard]] FreeSpace* free_space() { return volume_->free_space(); }
  /// Whether the map was loaded from a file that has surface, but no free space.
  [[nodiscard]] bool lacks_saved_free_space() const { return lacks_saved_free_space_; }
  /// See Slam::loop_closure().
  [[nodiscard]] std::string_view loop_closure() const;
  [[nodiscard]] bool covers_volume() const { return map_.covers_volume; }
  [[nodiscard]] const KeyframeGraph& graph() const { return map_.graph; }

  /// The bytes of the voxels, their colour, the keyframes, and a loop correction's second volume.
  [[nodiscard]] std::size_t memory_held() const;
  [[nodiscard]] std::size_t volume_memory() const { return volume_->memory_held(); }
  /// Lets memory_held() rise by about this much at most, until the next call.
  void limit_growth(std::size_t bytes, bool with_color);
  /// Frees the second volume. No correction may be under way.
  void release_spare_volume();
  /// Frees that too, and all else that only the next frame needs.
  void release_workspace();

  [[nodiscard]] Pose corrected_pose(const SlamResult& result) const;
  /// Fuses up to `keyframes` more for a loop correction that is under way, and returns whether that
  /// completed it.
  bool advance_correction(int keyframes);

  /// The next frame follows one that was at this pose, relative to that keyframe.
  void resume_from(int keyframe, const Pose& keyframe_from_camera);
  /// The next frame may be anywhere.
  void lose_camera();

  /// Takes over the keyframes of `other`, and fuses them. `edge` leads from one of this map's to
  /// one of those. Neither map may be correcting a loop. Returns false if the volume is full.
  bool absorb(SlamSystem& other, const PoseEdge& edge);

  /// See adjust_keyframes(). It changes nothing.
  std::optional<AdjustedKeyframes> adjusted_keyframes(std::span<const PoseEdge> device_steps,
                                                      const std::function<bool()>& should_stop);
  /// An empty volume with the map's options, which may hold that many bytes.
  [[nodiscard]] std::unique_ptr<Volume> new_volume(std::size_t bytes) const;
  /// Gives the keyframes new poses, if there are any, and takes the volume that was fused to suit
  /// them.
  void adopt(std::span<const Pose> poses, Volume& volume);

  SavedMap save();
  void load(SavedMap map);
  void reset();

  TsdfVolume& public_volume() { return public_volume_; }
  std::optional<Image<Rgb>> render_model(const std::optional<Pose>& viewpoint,
                                         const std::optional<Vec3>& light);
  Image<Rgb> render_tracking();

 private:
  enum class GuessSource { motion_model, prior, odometry };

  struct State {
    std::optional<Pose> last_trusted;  // It is empty until a frame has readings.
    std::int64_t frame = -1;           // It is the last frame's number.
    std::int64_t last_trusted_frame = 0;
    std::int64_t next_to_fuse = 0;
    std::int64_t frames_fused = 0;
    std::int64_t next_with_color = 0;  // The tracker sees this frame's colour, and later ones'.
    bool is_lost = false;
    bool relied_on_odometry = false;
    bool had_prior = false;       // It is whether any frame but the first came with one.
    double prediction_error = 0;  // It is the recent worst, in view_distance()'s radians.
    double speed = 1;             // It is the largest recent step, in the same unit.
    Twist readout{};
  };

  [[nodiscard]] Situation situation_of(const std::optional<Pose>& prior,
                                       const MotionHints& hints) const;
  /// Does all that reads the free space for this frame. Returns what StartCheck has found.
  std::vector<uchar> look_up_free_space(const Frame& frame, const Situation& situation);
  /// Adds the frame to the free space. Returns false if that is full.
  bool on_fused(const Pose& world_from_camera);
  /// Makes the map anew from the first frame, less what has been found to move.
  void start_again_without(std::span<const uchar> moving);
  /// Whether a map that may not grow has no keyframe near enough to compare colour with.
  [[nodiscard]] bool has_left_keyframes(const Situation& situation) const;
  [[nodiscard]] bool is_predictable(const Situation& situation) const;
  /// Returns the frame's attempt, which has been accepted if its pose is trusted.
  Attempt track(const Situation& situation, GuessSource source, SlamResult& result);
  /// Accepts a frame that tracking could not place, or not wholly, where odometry says that it is.
  void rely_on_odometry(Attempt& attempt, const Pose& world_from_camera);
  /// Moves the camera with its keyframe, which was at `before`.
  void follow_keyframe(const Pose& before);
  void on_trusted_frame(const Frame& frame, const Attempt& attempt);
  void insert_keyframe(const Frame& frame, const Attempt& attempt);
  /// Gives the result's pose relative to the current keyframe, which a correction preserves.
  void anchor(SlamResult& result) const;
  void set_current_keyframe(int keyframe);
  void update_hops();
  void replace_keyframes(KeyframeMap map);
  [[nodiscard]] float range() const;
  [[nodiscard]] bool is_correcting() const { return loops_ && loops_->is_correcting(); }
  void cancel_correction();

  Device device_;
  Camera camera_;
  SlamOptions options_;
  TsdfVolume public_volume_;
  // Held here too, so that a caller who moves from volume() cannot pull it from under the pipeline.
  std::shared_ptr<Volume> volume_;
  KeyframeMap map_;
  FrameTracker tracker_;
  Localizer localizer_;
  KeyframePolicy policy_;
  MotionModel motion_;
  MovingMask mask_;
  std::optional<StartCheck> start_;  // A loaded map has none.
  bool lacks_saved_free_space_ = false;
  std::optional<LoopCloser> loops_;  // Made at first use, so a scan without colour has none.
  State state_;
  std::size_t room_ = SIZE_MAX;  // See limit_growth().
};

}  // namespace saccade::detail

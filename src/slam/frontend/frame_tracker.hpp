// Tracks frames against the map, and fuses those that are accepted.
#pragma once

#include <algorithm>
#include <memory>

#include "slam/frontend/photometric_reference.hpp"
#include "slam/frontend/pipeline.hpp"
#include "slam/frontend/rolling_shutter.hpp"
#include "slam/map/keyframe_graph.hpp"

namespace saccade::detail {

/// How one search is run.
struct SearchRequest {
  Pose guess;
  /// The keyframe whose colour the frame's is compared with, or -1 for none.
  int keyframe = -1;
  /// Whether the model is at the last frame's pose, so that the motion from it is the camera's
  /// speed.
  bool is_consecutive = false;
  /// Whether a close fit near the guess is accepted, and fused, at once. Otherwise it is held.
  bool may_accept = false;
};

/// What one search found.
struct Attempt {
  TrackingResult result;  ///< A fit that is held has the status `tracked` too.
  TrackParams params{};
  TrackReport report{};
  Pose world_from_model;
  bool is_consecutive = false;
  bool is_accepted = false;
  bool map_full = false;

  [[nodiscard]] int verdict() const { return report.search.verdict; }
  /// The share of the readings that project onto the model and are paired with it.
  [[nodiscard]] float overlap_paired_share() const {
    return report.fit_sums[kSumPairs] / std::max(report.fit_sums[kSumOverlaps], 1.0F);
  }
  /// Where the search ended, even if the frame is lost there.
  [[nodiscard]] Pose end_pose() const;
  /// The camera's motion during the frame's readout and until its colour was taken.
  [[nodiscard]] ColorMotion color_motion() const;
};

/// For each frame, call begin(), then search() any number of times. If no search was accepted at
/// once, one of them may be given to accept().
class FrameTracker {
 public:
  FrameTracker(const std::shared_ptr<Volume>& volume, const TrackerSetup& setup,
               const SlamOptions& options, const KeyframeGraph& graph);

  /// `frame` and `times`, which may be null, must last until the frame's last call. `fuses` says
  /// whether the frame goes into the map once it is accepted.
  void begin(const Frame& frame, bool is_first, bool fuses, StageTimes* times);
  Attempt search(const SearchRequest& request);
  /// Fuses the frame at the attempt's pose, whatever its verdict, and renders the model from there.
  void accept(Attempt& attempt);

  /// Leaves colour out of the searches, or lets it in again.
  void set_uses_color(bool uses_color) { uses_color_ = uses_color; }
  /// Takes in one frame's measure_roughness() and median depth, for the frames that follow.
  void learn_noise(float roughness, float range);
  void render_model_at(const Pose& world_from_model);
  /// The model is the map as seen from here.
  [[nodiscard]] const Pose& world_from_model() const { return world_from_model_; }
  /// The model at a coarse size. It is fetched at its first use after each rendering.
  const CoarseView& model_view();

  [[nodiscard]] Pipeline& pipeline() { return *pipeline_; }
  [[nodiscard]] Camera tracking_camera() const { return setup_.tracking_camera(); }
  [[nodiscard]] bool has_searched() const { return has_searched_; }
  /// Call it when the keyframes have been replaced.
  void forget_reference() { reference_.reset(); }
  void reset();

 private:
  [[nodiscard]] TrackParams params_from(const Pose& guess) const;
  void on_accepted(Attempt& attempt, bool map_full);

  std::shared_ptr<Volume> volume_;
  const KeyframeGraph& graph_;
  TrackerSetup setup_;
  int tracking_rate_;
  float least_noise_;
  std::unique_ptr<Pipeline> pipeline_;
  PhotometricReference reference_;
  RollingShutterEstimator shutter_;
  Pose world_from_model_;
  std::optional<CoarseView> model_view_;
  bool has_searched_ = false;
  bool uses_color_ = true;
  float roughness_ = 0;
  float noise_scale_ = 1;
  int noise_estimates_ = 0;

  const Frame* frame_ = nullptr;
  bool is_first_ = false;
  bool fuses_ = false;
  StageTimes* times_ = nullptr;
};

}  // namespace saccade::detail

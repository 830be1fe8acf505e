// Loop closure: detects a loop, optimises the pose graph, and rebuilds the volume from the
// keyframes.
#pragma once

#include <memory>
#include <optional>

#include "saccade/tracking.hpp"
#include "slam/backend/place_recognition.hpp"
#include "slam/map/keyframe_graph.hpp"
#include "volume/volume.hpp"

namespace saccade::detail {

/// Returns false if the volume had no room for all of it.
bool fuse_keyframe(Volume& volume, const Keyframe& keyframe, const Pose& world_from_camera);

/// Call detect_loop() after each new keyframe, which may start a correction. While is_correcting(),
/// call advance() until it returns true, or cancel(). Only the advance() that returns true changes
/// the keyframes' poses and the caller's volume.
class LoopCloser {
 public:
  /// `camera` is the keyframes', and `options` are the volume's.
  LoopCloser(const Device& device, const Camera& camera, const VolumeOptions& options);

  /// Adds a loop edge to the newest keyframe from an old one that it shows, and starts a correction
  /// if the two have drifted apart. During a correction it only adds the keyframe to that.
  /// Without `may_correct` the drift stays.
  void detect_loop(KeyframeGraph& graph, PlaceRecognizer& places, bool may_correct);

  /// Fuses up to `keyframes` more into the rebuilt volume. When all are in, it gives them their new
  /// poses, moves that volume into `volume` and returns true.
  bool advance(KeyframeGraph& graph, Volume& volume, int keyframes);

  [[nodiscard]] bool is_correcting() const { return !corrected_.empty(); }
  /// Whether the last rebuilt volume left surface out, as its budget was spent.
  [[nodiscard]] bool overflowed() const { return overflowed_; }
  void cancel() { corrected_.clear(); }
  /// Frees the second volume, which is otherwise kept for the next loop. It cancels a correction.
  void release_volume() {
    cancel();
    rebuilt_.reset();
  }
  [[nodiscard]] bool has_volume() const { return rebuilt_ != nullptr; }

 private:
  /// The edge from an old keyframe to the newest, if ICP on their depth confirms the landmarks'
  /// pose.
  std::optional<PoseEdge> verify(const KeyframeGraph& graph, const Place& place);
  void start_correction(const KeyframeGraph& graph);

  Device device_;
  Camera camera_;
  VolumeOptions options_;
  Tracker tracker_;
  std::vector<Pose> corrected_;  // For each keyframe; empty unless a correction is under way.
  int fused_ = 0;                // How many keyframes are in the rebuilt volume.
  bool overflowed_ = false;
  std::unique_ptr<Volume> rebuilt_;  // Made at first use.
};

}  // namespace saccade::detail

// Finds loops, corrects the keyframes' poses, and fuses the map anew from the keyframes.
#pragma once

#include <memory>
#include <optional>

#include "saccade/tracking.hpp"
#include "slam/backend/place_recognition.hpp"
#include "slam/map/keyframe_graph.hpp"
#include "volume/volume.hpp"

namespace saccade::detail {

class LoopCloser {
 public:
  /// `camera` is the keyframes', and `options` are the map's.
  LoopCloser(const Device& device, const Camera& camera, const VolumeOptions& options);

  /// Call for each new keyframe. Links it to an old one that it shows, and starts a correction if
  /// the two have drifted apart.
  void examine_newest(KeyframeGraph& graph, PlaceRecognizer& places);

  /// Fuses up to `keyframes` more into the corrected map. When all are in, it gives them their new
  /// poses, moves that map into `volume` and returns true.
  bool advance(KeyframeGraph& graph, Volume& volume, int keyframes);

  [[nodiscard]] bool is_correcting() const { return !corrected_.empty(); }
  void cancel() { corrected_.clear(); }

 private:
  /// The link from an old keyframe to the newest, if their depth bears out their landmarks.
  std::optional<PoseEdge> verify(const KeyframeGraph& graph, const Place& place);
  void start_correction(const KeyframeGraph& graph);

  Device device_;
  Camera camera_;
  VolumeOptions options_;
  Tracker tracker_;
  std::vector<Pose> corrected_;  // For each keyframe; empty unless a correction is under way.
  int fused_ = 0;
  std::unique_ptr<Volume> rebuilt_;  // Made at first use.
};

}  // namespace saccade::detail

// Goes on mapping when the camera is lost. The frames then start a new segment, which is a map with
// a world of its own. A frame that two segments both place joins them.
#pragma once

#include <optional>
#include <vector>

#include "slam/system.hpp"

namespace saccade::detail {

/// A pose that follows its keyframe through corrections and joins.
struct Anchor {
  int segment = -1;  ///< It is -1 for a frame that has no pose. The first segment is 0.
  int keyframe = -1;
  Pose keyframe_from_camera;
};

/// What became of a frame.
struct Placing {
  /// The first segment's result. A frame that only another segment placed is lost here.
  SlamResult result;
  Anchor anchor;
  /// These five are from the segment that placed the frame.
  float confidence = 0;
  bool fused = false;
  bool by_odometry = false;
  Twist readout{};
  std::vector<bool> moving{};  ///< See MovingMask::moving().
};

/// Call process() for each frame, and finish() after the last.
class Segments {
 public:
  /// `options` must be those that `first` has.
  Segments(Slam first, Device device, const Camera& camera, const SlamOptions& options);

  Placing process(const Frame& frame, const MotionHints& hints);
  /// Completes the loop corrections that are under way, and drops a segment that is too short.
  /// If the first never got going, it is dropped too, and the next takes its number. Returns that
  /// one's former number, or else 0. Resolve all anchors just before.
  int finish();

  /// After finish(), tries a frame again in the first segment, whose map has grown since. If it is
  /// placed, the segment of `was`, its resolved anchor, is joined. Call finish_corrections() last.
  std::optional<Placing> retry(const Frame& frame, const Anchor& was);
  void finish_corrections();

  /// The same pose, in the segment that its own has been joined to. It has none if that was
  /// dropped.
  [[nodiscard]] Anchor resolve(Anchor anchor) const;
  /// `anchor` must have been resolved, and have a segment.
  [[nodiscard]] Pose pose_of(const Anchor& anchor);
  /// The segments that have not been joined to an older one or dropped, oldest first.
  [[nodiscard]] const std::vector<int>& apart() const { return apart_; }
  [[nodiscard]] Slam& slam(int segment) { return *segments_[segment].slam; }
  [[nodiscard]] SlamSystem& system(int segment) { return SlamSystem::of(slam(segment)); }
  [[nodiscard]] std::size_t loops_closed() const { return loops_closed_; }
  /// Whether some of a segment's surface was fused from keyframes alone, after a loop or a join.
  [[nodiscard]] bool is_coarse(int segment) const { return segments_[segment].is_coarse; }
  /// Counts this many bytes of the caller's against the memory budget, until the next call.
  void reserve(std::size_t bytes) { reserved_ = bytes; }
  /// The bytes that those and all segments together leave of the budget.
  [[nodiscard]] std::size_t room();
  /// Whether a lost camera was refused a new segment, for want of memory or as there are too many.
  [[nodiscard]] bool refused_segment() const { return refused_segment_; }

 private:
  struct Segment {
    std::optional<Slam> slam;  // It is empty once the segment has been joined or dropped.
    int joined_to = -1;
    int keyframe_offset = 0;  // It is where its keyframes start in that segment.
    std::size_t frames = 0;
    bool is_coarse = false;
  };

  Placing process_in(int segment, const Frame& frame, const MotionHints& hints);
  /// Tries the frame in the next of the other segments, in turn.
  std::optional<Placing> offer(const Frame& frame);
  Placing start_segment(const Frame& frame);
  Placing join(const Placing& older, const Placing& younger);
  void drop_if_short(int segment);
  void retire(int segment);
  void finish_correction(int segment);
  void on_loop_closed(int segment);

  Device device_;
  Camera camera_;
  SlamOptions options_;
  std::vector<Segment> segments_;
  std::vector<int> apart_{0};
  int active_ = 0;
  bool refused_segment_ = false;
  bool was_loaded_ = false;    // It is whether the first segment began as a saved map.
  std::optional<Slam> spare_;  // A retired segment's, since a GPU takes long to set one up.
  std::size_t reserved_ = 0;
  std::size_t frames_ = 0;
  std::size_t offers_ = 0;
  std::size_t loops_closed_ = 0;
  SlamResult last_in_first_;
};

}  // namespace saccade::detail

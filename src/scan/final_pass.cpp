#include "scan/final_pass.hpp"

#include <map>
#include <set>

#include "platform/system.hpp"
#include "tracking/kernels/solver.h"

namespace saccade::detail {
namespace {

/// The odometry's steps from each of a segment's keyframes to the next, where it has no break.
std::vector<PoseEdge> device_steps(std::span<const FrameRecord> records, int segment) {
  std::vector<PoseEdge> steps;
  std::optional<PoseEdge> open;  // It leads from the last keyframe to the frame in hand.
  std::set<int> known;
  for (const FrameRecord& record : records) {
    if (open && record.odometry_step) {
      open->first_from_second = open->first_from_second * *record.odometry_step;
    } else {
      open.reset();
    }
    const Anchor& anchor = record.anchor;
    if (anchor.segment != segment || !known.insert(anchor.keyframe).second) continue;
    if (open) {
      steps.push_back({open->first, anchor.keyframe,
                       open->first_from_second * inverse(anchor.keyframe_from_camera)});
    }
    open = PoseEdge{anchor.keyframe, 0, anchor.keyframe_from_camera};
  }
  return steps;
}

/// The final pose of each of a segment's frames. A frame moves with the keyframes that the camera
/// was at around that time, the nearest most, so that the path has no step where they change.
void blend_corrections(std::span<const FrameRecord> records, int segment,
                       const KeyframeGraph& graph, std::span<const Pose> adjusted,
                       std::span<Pose> final_poses) {
  // A visit is a run of frames at one keyframe. This many count on either side of a frame's own.
  constexpr std::size_t kVisitsAround = 2;
  std::vector<int> visits;
  std::vector<std::pair<std::size_t, std::size_t>> frames_and_visits;
  for (std::size_t frame = 0; frame < records.size(); ++frame) {
    const Anchor& anchor = records[frame].anchor;
    if (anchor.segment != segment) continue;
    if (visits.empty() || visits.back() != anchor.keyframe) visits.push_back(anchor.keyframe);
    frames_and_visits.emplace_back(frame, visits.size() - 1);
  }
  for (const auto& [frame, visit] : frames_and_visits) {
    const Anchor& anchor = records[frame].anchor;
    const Pose before = graph.pose_of(anchor.keyframe) * anchor.keyframe_from_camera;
    const Pose rigid = adjusted[anchor.keyframe] * anchor.keyframe_from_camera;
    Twist sum{};
    double weights = 0;
    for (const int keyframe :
         std::set(visits.begin() + (visit - std::min(visit, kVisitsAround)),
                  visits.begin() + std::min(visit + kVisitsAround + 1, visits.size()))) {
      const Pose keyframe_from_camera = inverse(graph.pose_of(keyframe)) * before;
      const double distance = view_distance(keyframe_from_camera, graph.keyframes[keyframe].range);
      const Pose offset = inverse(rigid) * adjusted[keyframe] * keyframe_from_camera;
      // A keyframe that has moved quite differently is on the other side of a loop's gap.
      if (view_distance(offset, graph.keyframes[keyframe].range) > max_drift(0)) continue;
      const double weight = 1 / (distance * distance + 1e-6);
      sum = twist_difference(sum,
                             scaled_twist(twist_of(to_rigid(offset)), static_cast<float>(-weight)));
      weights += weight;
    }
    final_poses[frame] = orthonormalized(
        rigid * to_pose(cayley_map(scaled_twist(sum, static_cast<float>(1 / weights)))));
  }
}

struct Rebuilt {
  std::vector<Pose> keyframe_poses;  // It is empty if they stay.
  Calibration calibration;
  Image<float> bias;  // It is empty if the depth is fused as it was measured.
  std::unique_ptr<Volume> volume;
  FreeSpace* first_space = nullptr;  // It is the first pass's, if moving objects are left out.
};

/// Finds what moved in a frame by all that the first pass came to see, and so also what was there
/// before its place was known to be free. The frame's record is the first.
DepthView still_depth_of(const Frame& frame, const Camera& camera,
                         std::span<const FrameRecord> records, const Rebuilt& map,
                         MovingMask& mask) {
  // What comes in through unseen space is found only a few frames later, in about the same pixels.
  constexpr std::size_t kFramesAhead = 15;
  constexpr std::size_t kStep = 3;
  std::vector<uchar> suspects;
  for (std::size_t ahead = 0; ahead <= kFramesAhead && ahead < records.size(); ahead += kStep) {
    const std::vector<bool>& moving = records[ahead].moving;
    suspects.resize(std::max(suspects.size(), moving.size()));
    std::ranges::transform(moving, suspects, suspects.begin(), std::logical_or{});
  }
  const FrameRecord& record = records.front();
  mask.cells().set(frame.depth, camera, map.volume->options().min_depth);
  mask.look_up(*map.first_space, record.world_from_camera);
  mask.find({.suspects = suspects});
  return mask.still_depth();
}

/// Fuses the frames of the segments that are in `maps`.
FinalPassOutcome fuse_again(const std::map<int, Rebuilt>& maps,
                            std::span<const FrameRecord> records, std::span<const Pose> poses,
                            const FrameReplay& frames, const std::function<bool()>& should_stop) {
  const Camera& camera = frames.camera();
  FinalPassOutcome outcome;
  Image<float> corrected(camera.width, camera.height);
  MovingMask mask(maps.begin()->second.volume->pool().context());
  std::size_t done = 0;
  frames.for_each([&](Frame frame) {
    if (should_stop()) return false;
    const std::size_t index = done++;
    const FrameRecord& record = records[index];
    if (!record.fused || !maps.contains(record.anchor.segment)) return true;
    const Rebuilt& map = maps.at(record.anchor.segment);
    if (map.first_space != nullptr)
      frame.depth = still_depth_of(frame, camera, records.subspan(index), map, mask);
    if (map.bias.size() > 0) {
      remove_bias(frame.depth, map.bias, corrected);
      frame.depth = DepthView(corrected.view());
    }
    if (frame.color.camera) frame.color.camera = map.calibration.refocused(*frame.color.camera);
    const bool fits = map.volume->integrate(
        frame.depth, frame.color, map.calibration.refocused(camera), poses[index], record.readout);
    if (!fits && !outcome.full_at) outcome.full_at = record.index;
    return true;
  });
  if (done < records.size()) return {FinalPassOutcome::End::stopped};
  if (maps.contains(0)) outcome.calibration = maps.at(0).calibration;
  return outcome;
}

}  // namespace

FinalPassOutcome run_final_pass(Segments& segments, std::span<FrameRecord> records,
                                const FrameReplay& frames,
                                const std::function<bool()>& should_stop) {
  std::map<int, Rebuilt> maps;
  std::vector<Pose> poses(records.size());
  std::ranges::transform(records, poses.begin(), &FrameRecord::world_from_camera);
  std::size_t needed = 0;
  for (const int segment : segments.apart()) {
    SlamSystem& system = segments.system(segment);
    system.release_workspace();
    if (adjustment_memory(system.graph()) > segments.room())
      return {FinalPassOutcome::End::no_room};
    const std::optional<AdjustedKeyframes> adjusted =
        system.adjusted_keyframes(device_steps(records, segment), should_stop);
    if (!adjusted) return {FinalPassOutcome::End::stopped};
    // The same frames at the same poses would give the same map.
    if (adjusted->poses.empty() && !segments.is_coarse(segment) && !system.options().moving_objects)
      continue;
    Rebuilt& map = maps[segment] = {adjusted->poses, adjusted->calibration};
    if (system.options().moving_objects) {
      map.first_space = system.free_space();
      map.first_space->catch_up();
    }
    if (!map.keyframe_poses.empty())
      blend_corrections(records, segment, system.graph(), map.keyframe_poses, poses);
    if (const std::optional<DepthBias>& bias = adjusted->calibration.bias)
      map.bias = bias->field(frames.camera().width, frames.camera().height);
    needed += system.volume_memory();
  }
  // The adjustment's many small blocks would otherwise stay beside the second map.
  release_freed_memory();
  if (maps.empty()) return {};
  const std::size_t room = segments.room();
  if (needed > room) return {FinalPassOutcome::End::no_room};
  for (auto& [segment, map] : maps) {
    SlamSystem& system = segments.system(segment);
    map.volume = system.new_volume(system.volume_memory() + (room - needed) / maps.size());
  }

  const FinalPassOutcome outcome = fuse_again(maps, records, poses, frames, should_stop);
  if (outcome.end != FinalPassOutcome::End::done) return outcome;
  for (const auto& [segment, map] : maps) {
    SlamSystem& system = segments.system(segment);
    system.adopt(map.keyframe_poses, *map.volume);
    for (std::size_t index = 0; index < records.size(); ++index) {
      Anchor& anchor = records[index].anchor;
      if (map.keyframe_poses.empty() || anchor.segment != segment) continue;
      anchor.keyframe_from_camera = inverse(system.graph().pose_of(anchor.keyframe)) * poses[index];
    }
  }
  return outcome;
}

}  // namespace saccade::detail

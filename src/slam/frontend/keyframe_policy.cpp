#include "slam/frontend/keyframe_policy.hpp"

#include <limits>

#include "rgbd/conversions.hpp"
#include "slam/frontend/photometric_reference.hpp"

namespace saccade::detail {
namespace {

// In view_distance()'s radians: how much nearer another keyframe must be to replace the current.
constexpr double kHysteresis = 0.03;
// A revisited place gets a second keyframe, with which to close a loop there, but no third.
constexpr int kMaxKeyframesAtOnePlace = 2;
// Poses have six dimensions, so a camera that stays in one room keeps finding new ones. With this
// many keyframes in its neighbourhood, as two passes along a line give, a frame is redundant.
constexpr int kMaxNeighbours = 12;
// The neighbourhood's radius, in view_distance()'s radians.
constexpr double kNeighbourhoodRadius = 3 * kKeyframeSpacing;

struct Nearest {
  int keyframe = -1;
  double distance = std::numeric_limits<double>::infinity();
};

}  // namespace

KeyframeDecision KeyframePolicy::decide(const KeyframeMap& map, const Pose& world_from_camera,
                                        bool has_color, const Agrees& agrees) const {
  if (map.current < 0) return {.insert = true};
  // A frame moves with its keyframe, so it must not take one from across a loop's gap.
  const std::optional<int> keyframe = select(map, world_from_camera, has_color);
  if (keyframe && (hops_[*keyframe] <= kLocalHops || agrees(map.graph.keyframes[*keyframe])))
    return {*keyframe};
  const std::size_t keyframe_bytes = (sizeof(std::uint16_t) + sizeof(Rgb)) * pixel_count(camera_);
  const bool fits =
      (map.graph.size() + 1) * keyframe_bytes <= memory_budget_ && keyframe_bytes <= room_;
  return {.keyframe = map.current, .insert = fits, .breaks_coverage = !fits};
}

int KeyframePolicy::nearest(const KeyframeMap& map, const Pose& world_from_camera) {
  Nearest nearest;
  for (int index = 0; const Keyframe& keyframe : map.graph.keyframes) {
    const double distance =
        view_distance(inverse(keyframe.world_from_camera) * world_from_camera, keyframe.range) -
        (index == map.current ? kHysteresis : 0);
    if (distance < nearest.distance) nearest = {index, distance};
    ++index;
  }
  return nearest.keyframe;
}

// A keyframe that is many edges away may have drifted, so it is chosen only when no more may be
// inserted here.
std::optional<int> KeyframePolicy::select(const KeyframeMap& map, const Pose& world_from_camera,
                                          bool has_color) const {
  Nearest connected;
  Nearest any;
  int at_this_place = 0;
  int neighbours = 0;
  for (int index = 0; index < map.graph.size(); ++index) {
    const Keyframe& keyframe = map.graph.keyframes[index];
    if (has_color && !can_be_reference(keyframe, camera_)) continue;
    const double distance =
        view_distance(inverse(keyframe.world_from_camera) * world_from_camera, keyframe.range);
    if (distance >= kNeighbourhoodRadius) continue;
    ++neighbours;
    const Nearest here{index, distance - (index == map.current ? kHysteresis : 0)};
    if (here.distance < any.distance) any = here;
    if (distance >= kKeyframeSpacing) continue;
    ++at_this_place;
    if (here.distance < connected.distance && hops_[index] <= kLocalHops) connected = here;
  }
  if (connected.keyframe >= 0) return connected.keyframe;
  if (at_this_place >= kMaxKeyframesAtOnePlace || neighbours >= kMaxNeighbours) return any.keyframe;
  return std::nullopt;
}

}  // namespace saccade::detail

#include "slam/atlas.hpp"

#include <algorithm>
#include <numeric>

#include "rgbd/conversions.hpp"

namespace saccade::detail {
namespace {

// In view_distance(): how much nearer another keyframe must be to take over.
constexpr double kHysteresis = 0.03;
// A place gets a second keyframe, with which to close a loop there, but no more.
constexpr int kMostAtOnePlace = 2;
// Poses have six dimensions, so a camera that stays in one room keeps finding new ones. Among this
// many keyframes, which is two passes along a line, it sees nothing that they do not.
constexpr int kCrowd = 12;
constexpr double kCrowdRadius = 3 * kKeyframeSpacing;

}  // namespace

Atlas::Atlas(Device device, Pipeline& pipeline, Volume& volume, const Camera& camera,
             bool close_loops)
    : device_(std::move(device)),
      pipeline_(pipeline),
      volume_(volume),
      camera_(camera),
      closes_loops_(close_loops) {}

void Atlas::apply(TrackParams& request, const Pose& world_from_model) {
  if (state_.current < 0 || !can_be_reference(state_.current)) return;
  const Keyframe& keyframe = state_.graph.keyframes[state_.current];
  const Image<Rgb>& color = keyframe.view.color;
  // Some recordings have one flat colour in place of none.
  if (std::adjacent_find(color.begin(), color.end(), std::not_equal_to{}) == color.end()) return;
  if (reference_ != state_.current) {
    std::vector<PackedColor> packed_colors(color.size());
    std::ranges::transform(color, packed_colors.begin(), to_packed_color);
    pipeline_.set_reference(packed_colors);
    reference_ = state_.current;
  }
  request.has_reference = 1;
  const Pose world_from_color =
      keyframe.world_from_camera * to_pose(small_motion(keyframe.color_motion.delay));
  request.reference_from_model = to_rigid(inverse(world_from_color) * world_from_model);
  request.reference_readout = keyframe.color_motion.readout;
}

void Atlas::note_placed(const Frame& frame, const ColorMotion& motion, SlamResult& result) {
  const Pose& pose = result.world_from_camera;
  if (!first_pose_) first_pose_ = pose;
  if (state_.current < 0) {
    if (view_distance(inverse(*first_pose_) * pose, Keyframe{}.range) > kKeyframeSpacing) {
      state_.covers_map = false;
    }
    if (has_pixels(frame.color)) add_keyframe(frame, motion, pose);
  } else {
    choose_keyframe(frame, motion, pose);
  }
  anchor(result);
}

void Atlas::anchor(SlamResult& result) const {
  result.keyframe = state_.current;
  if (state_.current < 0) return;
  result.keyframe_from_camera = inverse(pose_of(state_.current)) * result.world_from_camera;
}

// A keyframe that is many links away may have drifted, so it serves only when the place is full.
void Atlas::choose_keyframe(const Frame& frame, const ColorMotion& motion,
                            const Pose& world_from_camera) {
  const auto serves = [&](int keyframe) {
    return !has_pixels(frame.color) || can_be_reference(keyframe);
  };
  Nearest linked;
  Nearest any;
  int at_this_place = 0;
  int around = 0;
  for (int keyframe = 0; keyframe < state_.graph.size(); ++keyframe) {
    if (!serves(keyframe)) continue;
    const double distance = distance_to(keyframe, world_from_camera);
    if (distance >= kCrowdRadius) continue;
    ++around;
    const Nearest here{keyframe, distance - (keyframe == state_.current ? kHysteresis : 0)};
    if (here.distance < any.distance) any = here;
    if (distance >= kKeyframeSpacing) continue;
    ++at_this_place;
    if (here.distance < linked.distance && links_[keyframe] <= kNearbyLinks) linked = here;
  }
  if (linked.keyframe >= 0 || at_this_place >= kMostAtOnePlace || around >= kCrowd) {
    go_to(linked.keyframe >= 0 ? linked.keyframe : any.keyframe);
    return;
  }
  const std::size_t keyframe_bytes = (sizeof(std::uint16_t) + sizeof(Rgb)) * pixel_count(camera_);
  if ((state_.graph.size() + 1) * keyframe_bytes <= volume_.options().memory_budget) {
    add_keyframe(frame, motion, world_from_camera);
  } else {
    state_.covers_map = false;
    tools().loops.cancel();
  }
}

void Atlas::add_keyframe(const Frame& frame, const ColorMotion& motion,
                         const Pose& world_from_camera) {
  Keyframe keyframe{world_from_camera, motion, 0, pipeline_.snapshot(true)};
  keyframe.range = median_depth(keyframe.view);
  keyframe.landmarks = tools().places.describe(keyframe.view);
  KeyframeGraph& graph = state_.graph;
  const int previous = state_.current;
  graph.keyframes.push_back(std::move(keyframe));
  if (previous >= 0) {
    graph.steps.push_back(
        {previous, graph.size() - 1, inverse(pose_of(previous)) * world_from_camera});
  }
  go_to(graph.size() - 1);
  // A prior is in the caller's world, which a correction would leave.
  if (frame.prior && previous >= 0) {
    tools().loops.cancel();
  } else if (closes_loops_ && state_.covers_map) {
    tools().loops.examine_newest(graph, tools().places);
    count_links();
  }
}

std::vector<Place> Atlas::recognise() {
  std::vector<int> every(state_.graph.size());
  std::iota(every.begin(), every.end(), 0);
  if (every.empty()) return {};
  PlaceFinder& places = tools().places;
  return places.find(places.describe(pipeline_.snapshot(false)), state_.graph.keyframes, every);
}

void Atlas::go_to(int keyframe) {
  if (keyframe == state_.current) return;
  state_.current = keyframe;
  count_links();
}

// Until a correction ends, the keyframes beyond its loop are still out of place.
void Atlas::count_links() {
  links_ = state_.graph.links_from(state_.current, !tools_ || !tools_->loops.is_correcting());
}

std::optional<Pose> Atlas::advance(int keyframes) {
  if (!tools_ || state_.current < 0) return {};
  const Pose before = pose_of(state_.current);
  if (!tools_->loops.advance(state_.graph, volume_, keyframes)) return {};
  count_links();
  return pose_of(state_.current) * inverse(before);
}

void Atlas::restore(AtlasState state) {
  state_ = std::move(state);
  reference_ = -1;
  first_pose_.reset();
  if (tools_) tools_->loops.cancel();
  if (state_.current >= 0) count_links();
}

Atlas::Tools& Atlas::tools() {
  if (!tools_) {
    tools_ = std::make_unique<Tools>(
        Tools{PlaceFinder(device_), LoopCloser(device_, camera_, volume_.options())});
  }
  return *tools_;
}

// A loaded map may have been scanned with another camera.
bool Atlas::can_be_reference(int keyframe) const {
  const Snapshot& view = state_.graph.keyframes[keyframe].view;
  return view.has_color() && view.camera == camera_;
}

double Atlas::distance_to(int keyframe, const Pose& world_from_camera) const {
  return view_distance(inverse(pose_of(keyframe)) * world_from_camera,
                       state_.graph.keyframes[keyframe].range);
}

}  // namespace saccade::detail

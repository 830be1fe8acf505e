#include "slam/frontend/photometric_reference.hpp"

#include <algorithm>
#include <functional>

#include "rgbd/conversions.hpp"

namespace saccade::detail {

void PhotometricReference::configure(TrackParams& params, std::span<const Keyframe> keyframes,
                                     int index, const Pose& world_from_model) {
  const Keyframe& keyframe = keyframes[index];
  if (!can_be_reference(keyframe, camera_)) return;
  const Image<Rgb>& color = keyframe.view.color;
  // Some recordings have one flat colour in place of none.
  if (std::adjacent_find(color.begin(), color.end(), std::not_equal_to{}) == color.end()) return;
  if (uploaded_ != index) {
    std::vector<PackedColor> packed_colors(color.size());
    std::ranges::transform(color, packed_colors.begin(), to_packed_color);
    pipeline_.set_reference(packed_colors);
    uploaded_ = index;
  }
  params.has_reference = 1;
  const Pose world_from_color =
      keyframe.world_from_camera * to_pose(cayley_map(keyframe.color_motion.delay));
  params.reference_from_model = to_rigid(inverse(world_from_color) * world_from_model);
  params.reference_readout = keyframe.color_motion.readout;
}

}  // namespace saccade::detail

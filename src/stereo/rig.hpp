// A stereo rig's checks, and the geometry of its rectification.
#pragma once

#include <array>
#include <vector>

#include "saccade/stereo.hpp"
#include "stereo/kernels/remap.h"

namespace saccade::detail {

/// In metres.
double baseline_of(const StereoRig& rig);
bool is_rectified(const StereoRig& rig);

/// Throws InvalidArgument for a rig that cannot be rectified, or whose units look wrong.
void check_rig(const StereoRig& rig);
void check_rig_size(const StereoRig& rig, const ImageView<std::uint8_t>& image);

struct Rectification {
  StereoRig rig;
  std::array<Pose, 2> rectified_from_camera;  ///< They are the left's and the right's.
};

/// Turns both cameras alike towards a common plane (Bouguet), and then narrows their view until
/// every pixel has a source. A rig that is rectified already stays as it is.
Rectification plan_rectification(const StereoRig& rig);

/// The source of each pixel of the left image, and then of the right. Each image, in the source and
/// the result alike, takes `image_bytes`.
std::vector<RemapEntry> make_remap(const StereoRig& rig, const Rectification& rectification,
                                   int image_bytes);

}  // namespace saccade::detail

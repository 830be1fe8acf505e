// A surface as one camera sees it: what a volume renders and a tracker aligns frames to.
#pragma once

#include <memory>

#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade {

namespace detail {
class SurfaceStorage;
}

/// A reference-counted handle to a depth map and a normal map on a device. It stays valid after the
/// next call to the object that made it, and after that object is gone.
class SurfaceMap {
 public:
  /// The intrinsics of the two maps, which have no distortion.
  [[nodiscard]] const Camera& camera() const;
  /// The pose from which the surface is seen.
  [[nodiscard]] const Pose& world_from_camera() const;

  /// A host copy of the depth in metres; 0 where no surface is seen.
  [[nodiscard]] Image<float> depth() const;

  /// A host copy of the unit normals, in the camera's frame and facing it; 0 where no surface is.
  [[nodiscard]] Image<Vec3> normals() const;

 private:
  friend class detail::SurfaceStorage;
  explicit SurfaceMap(std::shared_ptr<const detail::SurfaceStorage> storage);
  std::shared_ptr<const detail::SurfaceStorage> storage_;
};

}  // namespace saccade

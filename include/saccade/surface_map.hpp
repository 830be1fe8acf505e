// A surface as one camera sees it: what a volume renders and a tracker aligns frames to.
#pragma once

#include <memory>

#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade {

namespace detail {
class SurfaceStorage;
}

/// A counted handle to depth and normals on a device. It stays valid after the next call to
/// the object that made it, and after that object is gone.
class SurfaceMap {
 public:
  [[nodiscard]] const Camera& camera() const;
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

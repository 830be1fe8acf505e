// kernels/geometry.h and kernels/depth.h, for a vector of points at a time.
#if defined(SACCADE_GEOMETRY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SACCADE_GEOMETRY_INL
#undef SACCADE_GEOMETRY_INL
#else
#define SACCADE_GEOMETRY_INL
#endif

#include "imgproc/kernels/depth.h"
#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {

struct Points {
  Floats x, y, z;
};

HWY_INLINE Points all(Point at) { return {all(at.x), all(at.y), all(at.z)}; }
HWY_INLINE Points operator+(const Points& a, const Points& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
HWY_INLINE Points operator-(const Points& a, const Points& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
HWY_INLINE Points operator*(const Points& a, Floats by) { return {a.x * by, a.y * by, a.z * by}; }
HWY_INLINE Floats dot(const Points& a, const Points& b) {
  return hn::MulAdd(a.x, b.x, hn::MulAdd(a.y, b.y, a.z * b.z));
}
HWY_INLINE Points cross(const Points& a, const Points& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
HWY_INLINE Points rotated(const Rigid& b_from_a, const Points& in_a) {
  return {dot(all(b_from_a.x), in_a), dot(all(b_from_a.y), in_a), dot(all(b_from_a.z), in_a)};
}
HWY_INLINE Points rotated_back(const Rigid& b_from_a, const Points& in_b) {
  return all(b_from_a.x) * in_b.x + all(b_from_a.y) * in_b.y + all(b_from_a.z) * in_b.z;
}
HWY_INLINE Points displacement(const Twist& twist, const Points& at) {
  return all(twist.shift) + cross(all(twist.turn), at);
}

HWY_INLINE Points rays_through(const Pinhole& camera, Floats u, Floats v) {
  return {(u - all(camera.cx)) * all(camera.inverse_fx),
          (v - all(camera.cy)) * all(camera.inverse_fy), all(1.0F)};
}

/// (u z, v z, z), with u and v counted from the image's corner, so that truncating finds the pixel.
HWY_INLINE Points homogeneous(const Pinhole& camera, const Points& at) {
  return {all(camera.fx) * at.x + all(camera.cx + 0.5F) * at.z,
          all(camera.fy) * at.y + all(camera.cy + 0.5F) * at.z, at.z};
}

struct Pixels {
  Ints x, y;  ///< 0 where not seen.
  Mask seen;
};

HWY_INLINE Pixels nearest_pixels(const Pinhole& camera, const Points& projected) {
  const Floats inverse_z = all(1.0F) / projected.z;
  const Floats u = projected.x * inverse_z;
  const Floats v = projected.y * inverse_z;
  const Mask seen =
      all_of(hn::Min(hn::Min(projected.x, projected.y), projected.z) > all(0.0F),
             u < all(static_cast<float>(camera.width)), v < all(static_cast<float>(camera.height)));
  return {truncated(where(seen, u)), truncated(where(seen, v)), seen};
}

HWY_INLINE Floats depth_noise(Floats depth) {
  return hn::MulAdd(all(kNoiseGrowth), squared(depth - all(kQuietestDepth)), all(kNoiseFloor));
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

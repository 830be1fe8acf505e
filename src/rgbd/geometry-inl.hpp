// kernels/geometry.h, depth.h and lens.h, for a vector of points at a time.
#if defined(SACCADE_GEOMETRY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SACCADE_GEOMETRY_INL
#undef SACCADE_GEOMETRY_INL
#else
#define SACCADE_GEOMETRY_INL
#endif

#include "rgbd/kernels/lens.h"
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

/// The rays through the pixels of row `y` from `x` on.
HWY_INLINE Points rays_along(const Pinhole& camera, int x, int y) {
  return rays_through(camera, to_floats(counting_from(x)), all(static_cast<float>(y)));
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

struct Projections {
  Floats u, v;
  Mask seen;
};

HWY_INLINE Floats angle_per_radius(Floats r2) {
  const Floats first = all(1.0F) + hn::Sqrt(all(1.0F) + r2);
  const Floats both = first * (all(1.0F) + hn::Sqrt(all(1.0F) + r2 / squared(first)));
  const Floats t2 = r2 / squared(both);
  Floats sum = all(0.0F);
  for (int power = 15; power > 0; power -= 2) sum = all(1.0F / power) - t2 * sum;
  return all(4.0F) * sum / both;
}

HWY_INLINE Floats radial_scale(const LensParams& lens, Floats r2) {
  const auto series = [](Floats at, float k1, float k2, Floats k3) HWY_ATTR {
    return all(1.0F) + at * (all(k1) + at * (all(k2) + at * k3));
  };
  if (lens.is_fisheye != 0) {
    const Floats ratio = angle_per_radius(r2);
    const Floats t2 = r2 * squared(ratio);
    const Floats growth =
        series(t2, 3 * lens.k1, 5 * lens.k2, all(7 * lens.k3) + t2 * all(9 * lens.k4));
    return where(growth > all(0.0F),
                 ratio * series(t2, lens.k1, lens.k2, all(lens.k3) + t2 * all(lens.k4)));
  }
  const Floats scale = series(r2, lens.k1, lens.k2, all(lens.k3));
  const Floats growth = series(r2, 3 * lens.k1, 5 * lens.k2, all(7 * lens.k3));
  if (lens.k4 == 0 && lens.k5 == 0 && lens.k6 == 0) return where(growth > all(0.0F), scale);
  const Floats divisor = series(r2, lens.k4, lens.k5, all(lens.k6));
  const Floats divisor_growth = series(r2, 2 * lens.k4, 4 * lens.k5, all(6 * lens.k6)) - all(1.0F);
  return where(growth * divisor > scale * divisor_growth, scale / divisor);
}

HWY_INLINE Projections project_with_distortion(const LensParams& lens, const Points& rays) {
  const Pinhole& camera = lens.camera;
  const Floats r2 = squared(rays.x) + squared(rays.y);
  const Floats scale = radial_scale(lens, r2);
  const Floats shared = scale + all(2 * lens.p1) * rays.y + all(2 * lens.p2) * rays.x;
  const Floats u = all(camera.fx) * (rays.x * shared + all(lens.p2) * r2) + all(camera.cx);
  const Floats v = all(camera.fy) * (rays.y * shared + all(lens.p1) * r2) + all(camera.cy);
  return {u, v,
          all_of(scale > all(0.0F), hn::Min(u, v) > all(-0.5F),
                 u < all(static_cast<float>(camera.width) - 0.5F),
                 v < all(static_cast<float>(camera.height) - 0.5F))};
}

HWY_INLINE Floats clamp_to_image(Floats coordinates, int size) {
  return hn::Min(where(coordinates > all(0.0F), coordinates), all(static_cast<float>(size - 1)));
}

HWY_INLINE Floats depth_noise(Floats depth) {
  return hn::MulAdd(all(kNoiseGrowth), squared(depth - all(kMinNoiseDepth)), all(kNoiseFloor));
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

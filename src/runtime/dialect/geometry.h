// Single-precision geometry for kernels and the CPU back end.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

typedef struct {
  float x, y, z;
} Point;
ASSERT_SIZE(Point, 12);

DEVICE Point point(float x, float y, float z) {
  const Point made = {x, y, z};
  return made;
}
DEVICE Point plus(Point a, Point b) { return point(a.x + b.x, a.y + b.y, a.z + b.z); }
DEVICE Point minus(Point a, Point b) { return point(a.x - b.x, a.y - b.y, a.z - b.z); }
DEVICE Point scaled(Point a, float by) { return point(a.x * by, a.y * by, a.z * by); }
DEVICE float dot_product(Point a, Point b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
DEVICE Point cross_product(Point a, Point b) {
  return point(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

// A rigid motion: the rotation's rows, then the translation.
typedef struct {
  Point x, y, z;
  Point shift;
} Rigid;
ASSERT_SIZE(Rigid, 48);

DEVICE Point rotated(Rigid b_from_a, Point in_a) {
  return point(dot_product(b_from_a.x, in_a), dot_product(b_from_a.y, in_a),
               dot_product(b_from_a.z, in_a));
}
DEVICE Point rotated_back(Rigid b_from_a, Point in_b) {
  return plus(plus(scaled(b_from_a.x, in_b.x), scaled(b_from_a.y, in_b.y)),
              scaled(b_from_a.z, in_b.z));
}
DEVICE Point moved(Rigid b_from_a, Point in_a) {
  return plus(rotated(b_from_a, in_a), b_from_a.shift);
}
DEVICE Point moved_back(Rigid b_from_a, Point in_b) {
  return rotated_back(b_from_a, minus(in_b, b_from_a.shift));
}
DEVICE Rigid composed(Rigid c_from_b, Rigid b_from_a) {
  const Rigid c_from_a = {rotated_back(b_from_a, c_from_b.x), rotated_back(b_from_a, c_from_b.y),
                          rotated_back(b_from_a, c_from_b.z), moved(c_from_b, b_from_a.shift)};
  return c_from_a;
}

// An se(3) twist, a small motion to first order: the point p moves by shift + turn x p.
typedef struct {
  Point shift, turn;
} Twist;
ASSERT_SIZE(Twist, 24);

DEVICE Twist twist_of(Rigid motion) {
  const Point sines =
      point(motion.z.y - motion.y.z, motion.x.z - motion.z.x, motion.y.x - motion.x.y);
  const Twist twist = {motion.shift, scaled(sines, 0.5f)};
  return twist;
}
DEVICE Twist scaled_twist(Twist twist, float by) {
  const Twist result = {scaled(twist.shift, by), scaled(twist.turn, by)};
  return result;
}
DEVICE Twist twist_difference(Twist a, Twist b) {
  const Twist result = {minus(a.shift, b.shift), minus(a.turn, b.turn)};
  return result;
}
DEVICE Point displacement(Twist twist, Point at) {
  return plus(twist.shift, cross_product(twist.turn, at));
}

// The pose that the tracker hands to the volume on the device, with no round trip to the host.
typedef struct {
  Rigid base_from_camera;  // The base is a pose that the host knows, such as the model's.
  Twist readout;           // How the camera moved between its first row and its last.
  int accepted;            // If 0, the volume's kernels do nothing.
} Motion;
ASSERT_SIZE(Motion, 76);

// The public Camera, with the reciprocals that back-projection needs.
typedef struct {
  float fx, fy, cx, cy;
  float inverse_fx, inverse_fy;
  int width, height;
} Pinhole;
ASSERT_SIZE(Pinhole, 32);

// The point at z = 1 that is seen at (u, v).
DEVICE Point ray_through(Pinhole camera, float u, float v) {
  return point((u - camera.cx) * camera.inverse_fx, (v - camera.cy) * camera.inverse_fy, 1.0f);
}

// The same for a pixel, counted row by row.
DEVICE Point ray_of_pixel(Pinhole camera, int pixel) {
  const int row = pixel / camera.width;
  return ray_through(camera, (float)(pixel % camera.width), (float)row);
}

// The pixel that sees a point, if there is one.
typedef struct {
  int x, y;
  int seen;
} Pixel;

DEVICE Pixel nearest_pixel(Pinhole camera, Point in_camera) {
  const float inverse_z = 1.0f / in_camera.z;
  const float u = camera.fx * in_camera.x * inverse_z + camera.cx + 0.5f;
  const float v = camera.fy * in_camera.y * inverse_z + camera.cy + 0.5f;
  const bool seen = in_camera.z > 0.0f && u >= 0.0f && u < (float)camera.width && v >= 0.0f &&
                    v < (float)camera.height;
  const Pixel pixel = {seen ? (int)u : 0, seen ? (int)v : 0, seen};
  return pixel;
}

// When a rolling shutter reads the row that a ray of slope y / z falls on, as a share of the
// whole readout. A frame's pose is that of the row through the principal point.
DEVICE float row_time(Pinhole camera, float slope) {
  return camera.fy * slope / (float)camera.height;
}

END_SHARED_CODE

// A depth image at a few thousand pixels, which is cheap enough to align many times on the host.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "rgbd/conversions.hpp"
#include "runtime/cpu/thread_pool.hpp"

namespace saccade::detail {

/// At most about 80x60 depths in metres, row by row, with 0 for a hole.
struct CoarseDepth {
  Camera camera;
  std::vector<float> metres;
};

/// Averages blocks of `metres`, each over its main surface alone.
CoarseDepth coarsened(ThreadPool& threads, const Camera& full, std::span<const float> metres);

/// The noise of the view's smoother parts, as a multiple of depth_noise(). A Kinect's is 0.5 to
/// 0.8, since neighbouring readings share their errors and a block's mean keeps much of them.
float measure_roughness(const CoarseDepth& coarse);

/// The sensor's noise as a multiple of depth_noise(). It is 1 for a Kinect or anything better.
inline float noise_scale_of(float roughness) { return std::clamp(2 * roughness - 1, 1.0F, 8.0F); }

struct CoarseView {
  CoarseView() = default;
  /// `readout` is the camera's motion between the first row and the last.
  explicit CoarseView(const CoarseDepth& coarse, const Twist& readout = {});

  Pinhole camera{};
  std::vector<Surfel> surfels;
  std::vector<Point> points;  ///< They are the surfels', without the rolling shutter's skew.
  /// Each surfel's least depth among its 3x3 neighbours. What is nearer lies in free space, even if
  /// a silhouette is a pixel out of place.
  std::vector<float> free_depths;
  int readings = 0;     ///< It counts the surfels that have a depth.
  float range = 1;      ///< It is their median depth, in metres.
  float roughness = 0;  ///< See measure_roughness().
};

/// Whether nearly all of the view lies on a few planes. A corner or a box looks the same in many
/// places and from several sides, so it cannot be recognised by its shape.
bool is_plain(ThreadPool& threads, const CoarseView& view);

/// A surfel of one view, and the surfel of another onto which it projects.
struct SurfelPair {
  int from = 0;
  int onto = 0;
  Point there;  ///< It is the first one's point, in the other camera's frame.
  Point gap;    ///< It leads to that from the other's point.
};

/// Calls `visit` with each SurfelPair, of every `stride`-th row and column of `from`.
template <class Visit>
void for_each_projection(const CoarseView& onto, const CoarseView& from,
                         const Rigid& onto_from_from, int stride, const Visit& visit) {
  for (int y = stride / 2; y < from.camera.height; y += stride) {
    for (int x = stride / 2; x < from.camera.width; x += stride) {
      const int own = y * from.camera.width + x;
      if (from.surfels[own].depth == 0) continue;
      const Point there = moved(onto_from_from, from.points[own]);
      const Pixel pixel = nearest_pixel(onto.camera, there);
      const int index = pixel.y * onto.camera.width + pixel.x;
      if (pixel.seen == 0 || onto.surfels[index].depth == 0) continue;
      visit(SurfelPair{own, index, there, minus(there, onto.points[index])});
    }
  }
}

}  // namespace saccade::detail

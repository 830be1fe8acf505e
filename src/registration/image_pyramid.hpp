// A grey image on the host with its mask, to be read at any scale and through any homography.
#pragma once

#include "imgproc/plane.hpp"
#include "imgproc/views.hpp"
#include "registration/planar_maps.hpp"

namespace saccade::detail {

/// A copy of an image that fits a given side, and its mask, which may be empty.
struct SmallCopy {
  Image<std::uint8_t> grey;
  Image<std::uint8_t> mask;
  double step = 1;  ///< A pixel's width in the image's.
};

class ImagePyramid {
 public:
  /// Copies the image, and the mask unless it is empty. Both are in host memory.
  void build(ThreadPool& pool, const GreyView& image, const GreyView& mask);

  [[nodiscard]] Size size() const { return greys_[0].size; }
  [[nodiscard]] bool has_mask() const { return !masks_.empty(); }
  /// Whether the mask allows the nearest pixel.
  [[nodiscard]] bool allows(float x, float y) const;

  /// Fills the plane with the image, averaged over each of the plane's pixels. Those that lie
  /// outside the image or touch what is masked are NaN.
  void sample(const Matrix3& image_from_plane, Plane& plane) const;
  [[nodiscard]] SmallCopy copy_at(ThreadPool& pool, double step) const;

 private:
  /// Its pixels are twice as large as the last level's.
  struct Level {
    Size size;
    std::vector<std::uint8_t> pixels;
  };

  static void build_levels(ThreadPool& pool, const GreyView& image, bool is_mask,
                           std::vector<Level>& levels);
  /// The coarsest level that has the detail for samples this many pixels apart.
  [[nodiscard]] int level_for(double step) const;

  std::vector<Level> greys_;
  std::vector<Level> masks_;
};

struct PyramidPair {
  const ImagePyramid& first;
  const ImagePyramid& second;
};

}  // namespace saccade::detail

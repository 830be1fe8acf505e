// The needle map: a flow field as one arrow for each cell of a grid.
#pragma once

#include <memory>
#include <span>

#include "saccade/device.hpp"
#include "saccade/flow.hpp"
#include "saccade/geometry.hpp"

namespace saccade {

namespace detail {
class NeedleStore;
class NeedleBackend;
}  // namespace detail

struct NeedleOptions {
  /// A cell's side in pixels, from 1 to 256. Pixels beyond the last whole cell are left out.
  int cell_size = 16;
  /// The flow in pixels that gives a needle its full length, 7/8 of a cell. Faster cells get that
  /// length too. 0 takes the fastest cell's, so give a value to compare the frames of a video.
  float max_flow = 0;
  /// What the vertices' x and y are multiplied by. 0 means 1 / width and 1 / height.
  float x_scale = 0;
  float y_scale = 0;
};

/// A counted handle to a needle map. It stays on the device until the host first asks for any of
/// it. What it hands out stays valid as long as any copy of it.
class Needles {
 public:
  [[nodiscard]] int columns() const;
  [[nodiscard]] int rows() const;
  [[nodiscard]] int cell_size() const;
  /// The flow of a full-length needle: the option, or else the fastest cell's.
  [[nodiscard]] float max_flow() const;

  /// Each cell's mean of its known vectors, row by row; kUnknownFlow if it has none.
  [[nodiscard]] std::span<const FlowVector> means() const;
  /// Two triangles for each cell, as cv::cuda::createOpticalFlowNeedleMap lays them out for OpenGL:
  /// centre, left, tip, tip, right, centre. z is 1 at the centre and 0.7 elsewhere. A cell with
  /// no flow, or none that is known, has all six at its centre.
  [[nodiscard]] std::span<const Vec3> vertices() const;
  /// Each vertex's red, green and blue, from 0 to 1: a pure hue that tells the direction.
  [[nodiscard]] std::span<const Vec3> colors() const;

  /// On the CUDA back end, those two arrays in the GPU's memory. Elsewhere, in the host's.
  [[nodiscard]] const Vec3* device_vertices() const;
  [[nodiscard]] const Vec3* device_colors() const;

 private:
  friend class detail::NeedleStore;
  std::shared_ptr<detail::NeedleStore> store_;
};

/// Makes needle maps. A field has at most 32,767 pixels a side, 2^28 pixels and 2^22 cells.
class NeedleMap {
 public:
  explicit NeedleMap(const Device& device, const NeedleOptions& options = {});
  NeedleMap(NeedleMap&& other) noexcept;
  NeedleMap& operator=(NeedleMap&& other) noexcept;
  ~NeedleMap();

  /// A field in CUDA memory is read where it lies.
  Needles compute(const FlowView& field);
  /// A field that the same Device computed never leaves it.
  Needles compute(const FlowField& field);

 private:
  std::unique_ptr<detail::NeedleBackend> backend_;
};

}  // namespace saccade

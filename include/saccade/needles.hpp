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
  /// A cell's side in pixels, from 1 to 256. Larger cells give fewer, longer needles that average
  /// more flow. Pixels beyond the last whole cell are left out.
  int cell_size = 16;
  /// The flow that gives a needle its full length of 7/8 of a cell, in pixels, from 0. Faster cells
  /// get that length too, and raising it shortens the rest. 0 takes the fastest cell's flow, so
  /// give a value to compare the frames of a video.
  float max_flow = 0;
  /// The vertices' x in pixels is multiplied by this, which is any finite number. 0 means 1 /
  /// width, so that x runs from 0 to 1.
  float x_scale = 0;
  /// The vertices' y in pixels is multiplied by this, which is any finite number. 0 means 1 /
  /// height, so that y runs from 0 to 1.
  float y_scale = 0;
};

/// A reference-counted handle to a needle map. It stays on the device until the host first asks for
/// any of it. What it returns stays valid as long as any copy of it.
class Needles {
 public:
  /// The number of cells across the grid.
  [[nodiscard]] int columns() const;
  /// The number of cells down the grid.
  [[nodiscard]] int rows() const;
  /// A cell's side, in pixels.
  [[nodiscard]] int cell_size() const;
  /// The flow of a full-length needle, in pixels: the option's value, or else the fastest cell's.
  [[nodiscard]] float max_flow() const;

  /// The mean of each cell's known vectors in pixels, row by row; kUnknownFlow if it has none.
  [[nodiscard]] std::span<const FlowVector> means() const;
  /// Two triangles for each cell, as cv::cuda::createOpticalFlowNeedleMap lays them out for OpenGL:
  /// centre, left, tip, tip, right, centre. z is 1 at the centre and 0.7 elsewhere. A cell with
  /// no flow, or none that is known, has all six at its centre.
  [[nodiscard]] std::span<const Vec3> vertices() const;
  /// Each vertex's red, green and blue, from 0 to 1: a pure hue that tells the direction.
  [[nodiscard]] std::span<const Vec3> colors() const;

  /// The array of vertices(): in the GPU's memory on the CUDA back end, and else in the host's.
  [[nodiscard]] const Vec3* device_vertices() const;
  /// The array of colors(): in the GPU's memory on the CUDA back end, and else in the host's.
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

  /// Makes the needle map of any field. One in CUDA memory is read in place.
  Needles compute(const FlowView& field);
  /// Makes the needle map of DenseFlow's result. One from the same Device is read in place.
  Needles compute(const FlowField& field);

 private:
  std::unique_ptr<detail::NeedleBackend> backend_;
};

}  // namespace saccade

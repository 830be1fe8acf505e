// The images on a coarse grid of nodes over the canvas, where exposure and seams are settled.
#pragma once

#include "imgproc/views.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "stitching/canvas.hpp"

namespace saccade::detail {

using Color = std::array<float, 3>;

struct LayerNode {
  float x = NAN;  ///< Where the node lies in the image. It is NaN behind the camera.
  float y = NAN;
  float depth =
      -INFINITY;   ///< How far inside the image's edge it lies, in cells; negative outside.
  Color color{};   ///< The mean about it, times the gain.
  Color offset{};  ///< What is added here, after the gain, to meet the other layers.
};

/// One image's nodes.
struct Layer {
  [[nodiscard]] bool holds(int x, int y) const {
    return x >= left && y >= top && x < left + width && y < top + height;
  }
  [[nodiscard]] LayerNode& at(int x, int y) { return nodes[(y - top) * width + x - left]; }
  [[nodiscard]] const LayerNode& at(int x, int y) const {
    return nodes[(y - top) * width + x - left];
  }
  [[nodiscard]] bool covers(int x, int y) const { return holds(x, y) && at(x, y).depth >= 0; }

  /// Calls visit(x, y, node) for each node that the image covers.
  template <class Self, class Visit>
  static void for_each_covered(Self& layer, const Visit& visit) {
    for (int y = layer.top; y < layer.top + layer.height; ++y) {
      for (int x = layer.left; x < layer.left + layer.width; ++x) {
        if (layer.at(x, y).depth >= 0) visit(x, y, layer.at(x, y));
      }
    }
  }

  ImageView<Rgb> image;
  Color gain{1, 1, 1};
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
  std::vector<LayerNode> nodes;
};

struct LayerStack {
  /// Node (x, y) is the canvas's pixel (x, y) * cell_side. Nodes surround every pixel.
  int cell_side = 0;
  Size nodes;
  std::vector<Layer> layers;
};

inline constexpr int kMaxMosaicCellSide = 32;

LayerStack make_layers(ThreadPool& pool, const Canvas& canvas,
                       std::span<const ImageView<Rgb>> images);

/// Sets the gains that make overlaps agree, and then the smooth offsets that fade each image into
/// the others. With a seam's narrow feather, that is a blend in two bands (Brown and Lowe 2003).
void even_exposure(ThreadPool& pool, LayerStack& stack);

/// For each node, the layer that is shown there, or -1.
Image<int> choose_seams(const LayerStack& stack);

/// Draws the mosaic's image and mask.
void composite(ThreadPool& pool, const LayerStack& stack, const Image<int>& labels, Size size,
               Mosaic& mosaic);

}  // namespace saccade::detail

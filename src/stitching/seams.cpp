// Chooses seams by a watershed (Soille 2006). Each layer in turn and those before it flood their
// overlap from their own sides, where they differ most first. So they meet where they agree, and
// something that moved goes whole to one side.
#include <algorithm>
#include <queue>
#include <tuple>

#include "stitching/layers.hpp"

namespace saccade::detail {
namespace {

// In grey levels. It is added in proportion as a node lies nearer to one image's edge than to the
// other's, which keeps a seam in the middle where the images agree throughout.
constexpr float kEdgeCost = 12;

constexpr std::array<std::array<int, 2>, 4> kNeighbours{{{1, 0}, {-1, 0}, {0, 1}, {0, -1}}};

enum class Side : std::uint8_t { neither, open, earlier, own };

float seam_cost(const LayerNode& own, const LayerNode& earlier) {
  float difference = 0;
  for (int channel = 0; channel < 3; ++channel) {
    difference += std::abs(own.color[channel] + own.offset[channel] - earlier.color[channel] -
                           earlier.offset[channel]) /
                  3;
  }
  return difference +
         kEdgeCost * std::abs(own.depth - earlier.depth) / (own.depth + earlier.depth + 0.1F);
}

void add_layer(std::span<const Layer> layers, int index, Image<int>& labels) {
  const Layer& layer = layers[index];
  Image<Side> sides(layer.width, layer.height, Side::neither);
  Image<float> costs(layer.width, layer.height);
  for (int y = 0; y < layer.height; ++y) {
    for (int x = 0; x < layer.width; ++x) {
      const LayerNode& own = layer.at(layer.left + x, layer.top + y);
      const int label = labels(layer.left + x, layer.top + y);
      if (label < 0 || own.depth < 0) {
        sides(x, y) = label >= 0 ? Side::earlier : own.depth >= 0 ? Side::own : Side::neither;
        continue;
      }
      // A seam's feather needs a cell's room in both images.
      const LayerNode& earlier = layers[label].at(layer.left + x, layer.top + y);
      const bool is_at_edge =
          std::min(own.depth, earlier.depth) < 1 && std::abs(own.depth - earlier.depth) > 0.5F;
      sides(x, y) = !is_at_edge                 ? Side::open
                    : own.depth > earlier.depth ? Side::own
                                                : Side::earlier;
      costs(x, y) = seam_cost(own, earlier);
    }
  }

  std::priority_queue<std::tuple<float, int, int, Side>> front;
  const auto reach_from = [&](int x, int y) {
    for (const auto& [across, down] : kNeighbours) {
      const int to_x = x + across;
      const int to_y = y + down;
      if (layer.holds(layer.left + to_x, layer.top + to_y) && sides(to_x, to_y) == Side::open) {
        // Taking the lower of the two costs keeps a side from stepping over the valley.
        const float from = costs(x, y) > 0 ? costs(x, y) : INFINITY;
        front.emplace(std::min(from, costs(to_x, to_y)), to_x, to_y, sides(x, y));
      }
    }
  };
  for (int y = 0; y < layer.height; ++y) {
    for (int x = 0; x < layer.width; ++x) {
      if (sides(x, y) > Side::open) reach_from(x, y);
    }
  }
  while (!front.empty()) {
    const auto [cost, x, y, side] = front.top();
    front.pop();
    if (sides(x, y) != Side::open) continue;
    sides(x, y) = side;
    reach_from(x, y);
  }
  Layer::for_each_covered(layer, [&](int x, int y, const LayerNode& /*node*/) {
    if (sides(x - layer.left, y - layer.top) == Side::own) labels(x, y) = index;
  });
}

}  // namespace

Image<int> choose_seams(const LayerStack& stack) {
  Image<int> labels(stack.nodes.width, stack.nodes.height, -1);
  for (int index = 0; index < std::ssize(stack.layers); ++index)
    add_layer(stack.layers, index, labels);
  return labels;
}

}  // namespace saccade::detail

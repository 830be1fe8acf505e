#include "stitching/layers.hpp"

#include <algorithm>
#include <bit>

namespace saccade::detail {
namespace {

// About this many cells lie along an image, unless that makes them smaller or larger than allowed.
constexpr int kCellsPerImage = 64;
constexpr int kMinCellSide = 8;
constexpr int kTapsPerSide = 3;  // Of a node's mean colour.

// Darker or brighter nodes may be clipped, and say nothing of the gain.
constexpr float kDarkest = 4;
constexpr float kBrightest = 248;
// The pull of a gain towards 1, beside that of its overlaps. It keeps a lens's dark corners from
// adding up to a slope across the mosaic.
constexpr double kGainPrior = 0.02;
constexpr int kGainSweeps = 300;
constexpr int kOffsetBlurs = 6;

Color mean_color(const ImageView<Rgb>& image, Vec2 centre, int side) {
  const auto tap = [&](double middle, int index, int size) {
    return static_cast<int>(std::clamp(
        middle + 0.5 + side * (index - (kTapsPerSide - 1) / 2.0) / kTapsPerSide, 0.0, size - 1.0));
  };
  std::array<int, 3> sums{};
  for (int down = 0; down < kTapsPerSide; ++down) {
    const Rgb* row = row_of(image, tap(centre.y, down, image.height));
    for (int across = 0; across < kTapsPerSide; ++across) {
      const Rgb pixel = row[tap(centre.x, across, image.width)];
      sums = {sums[0] + pixel.r, sums[1] + pixel.g, sums[2] + pixel.b};
    }
  }
  constexpr float kShare = 1.0F / (kTapsPerSide * kTapsPerSide);
  return {kShare * static_cast<float>(sums[0]), kShare * static_cast<float>(sums[1]),
          kShare * static_cast<float>(sums[2])};
}

Layer make_layer(const Canvas& canvas, int index, const ImageView<Rgb>& image,
                 const LayerStack& stack) {
  const int side = stack.cell_side;
  const auto node = [&](double pixel, int more, int nodes) {
    return std::clamp(static_cast<int>(std::floor(pixel / side)) + more, 0, nodes - 1);
  };
  const Box2& bounds = canvas.bounds_of(index);
  Layer layer{.image = image,
              .left = node(bounds.least.x, -1, stack.nodes.width),
              .top = node(bounds.least.y, -1, stack.nodes.height)};
  layer.width = node(bounds.most.x, 2, stack.nodes.width) + 1 - layer.left;
  layer.height = node(bounds.most.y, 2, stack.nodes.height) + 1 - layer.top;
  layer.nodes.resize(layer.width * layer.height);
  for (int y = layer.top; y < layer.top + layer.height; ++y) {
    for (int x = layer.left; x < layer.left + layer.width; ++x) {
      const std::optional<Vec2> at = canvas.in_image(index, {1.0 * x * side, 1.0 * y * side});
      if (!at) continue;
      const double depth =
          (0.5 + std::min({at->x, at->y, image.width - 1 - at->x, image.height - 1 - at->y})) /
          side;
      layer.at(x, y) = {static_cast<float>(at->x), static_cast<float>(at->y),
                        static_cast<float>(depth),
                        depth >= 0 ? mean_color(image, *at, side) : Color{}};
    }
  }
  return layer;
}

/// How much brighter another layer is where it overlaps this one.
struct GainTerm {
  std::size_t other;
  double weight;
  std::array<double, 3> log_ratio;
};

std::vector<GainTerm> gain_terms(std::span<const Layer> layers, std::size_t index) {
  const Layer& own = layers[index];
  const auto is_clipped = [](const Color& color) {
    return std::ranges::max(color) > kBrightest || std::ranges::max(color) < kDarkest;
  };
  std::vector<GainTerm> terms;
  for (std::size_t other_index = 0; other_index < layers.size(); ++other_index) {
    if (other_index == index) continue;
    const Layer& other = layers[other_index];
    std::array<double, 3> own_sum{1, 1, 1};
    std::array<double, 3> other_sum{1, 1, 1};
    int count = 0;
    for (int y = std::max(own.top, other.top);
         y < std::min(own.top + own.height, other.top + other.height); ++y) {
      for (int x = std::max(own.left, other.left);
           x < std::min(own.left + own.width, other.left + other.width); ++x) {
        const LayerNode& here = own.at(x, y);
        const LayerNode& there = other.at(x, y);
        if (std::min(here.depth, there.depth) < 0.5F || is_clipped(here.color) ||
            is_clipped(there.color))
          continue;
        ++count;
        for (int channel = 0; channel < 3; ++channel) {
          own_sum[channel] += here.color[channel];
          other_sum[channel] += there.color[channel];
        }
      }
    }
    if (count == 0) continue;
    GainTerm& term = terms.emplace_back(GainTerm{other_index, 1.0 * count, {}});
    for (int channel = 0; channel < 3; ++channel)
      term.log_ratio[channel] = std::log(other_sum[channel] / own_sum[channel]);
  }
  return terms;
}

/// Least squares on the gains' logarithms, by Gauss-Seidel sweeps.
void set_gains(ThreadPool& pool, std::span<Layer> layers) {
  std::vector<std::vector<GainTerm>> terms(layers.size());
  pool.for_each(static_cast<int>(layers.size()),
                [&](int index) { terms[index] = gain_terms(layers, index); });
  for (int channel = 0; channel < 3; ++channel) {
    std::vector<double> logs(layers.size());
    for (int sweep = 0; sweep < kGainSweeps; ++sweep) {
      for (std::size_t index = 0; index < layers.size(); ++index) {
        double sum = 0;
        double weight = 1e-9;
        for (const GainTerm& term : terms[index]) {
          sum += term.weight * (logs[term.other] + term.log_ratio[channel]);
          weight += term.weight * (1 + kGainPrior);
        }
        logs[index] = sum / weight;
      }
    }
    for (std::size_t index = 0; index < layers.size(); ++index) {
      layers[index].gain[channel] = static_cast<float>(std::exp(logs[index]));
      for (LayerNode& node : layers[index].nodes)
        node.color[channel] *= layers[index].gain[channel];
    }
  }
}

/// A colour times a weight, and the weight.
using WeightedColor = std::array<float, 4>;

/// One pass of the filter 1 2 1 each way.
void blur(Image<WeightedColor>& image) {
  Image<WeightedColor> across(image.width(), image.height());
  const auto mix = [](const WeightedColor& before, const WeightedColor& own,
                      const WeightedColor& after, WeightedColor& to) {
    for (int part = 0; part < 4; ++part)
      to[part] = 0.25F * (before[part] + after[part]) + 0.5F * own[part];
  };
  const int right = image.width() - 1;
  const int bottom = image.height() - 1;
  for (int y = 0; y <= bottom; ++y) {
    for (int x = 0; x <= right; ++x)
      mix(image(std::max(x - 1, 0), y), image(x, y), image(std::min(x + 1, right), y),
          across(x, y));
  }
  for (int y = 0; y <= bottom; ++y) {
    for (int x = 0; x <= right; ++x)
      mix(across(x, std::max(y - 1, 0)), across(x, y), across(x, std::min(y + 1, bottom)),
          image(x, y));
  }
}

void set_offsets(const Image<WeightedColor>& blend, Layer& layer) {
  Image<WeightedColor> differences(layer.width, layer.height);
  Layer::for_each_covered(layer, [&](int x, int y, const LayerNode& node) {
    WeightedColor& difference = differences(x - layer.left, y - layer.top);
    for (int channel = 0; channel < 3; ++channel)
      difference[channel] = blend(x, y)[channel] / blend(x, y)[3] - node.color[channel];
    difference[3] = 1;
  });
  for (int pass = 0; pass < kOffsetBlurs; ++pass) blur(differences);
  for (std::size_t index = 0; index < layer.nodes.size(); ++index) {
    const WeightedColor& difference = differences.data()[index];
    for (int channel = 0; channel < 3; ++channel)
      layer.nodes[index].offset[channel] = difference[channel] / (difference[3] + 1e-6F);
  }
}

}  // namespace

LayerStack make_layers(ThreadPool& pool, const Canvas& canvas,
                       std::span<const ImageView<Rgb>> images) {
  std::vector<double> sides;
  for (const ImageView<Rgb>& image : images)
    sides.push_back(std::sqrt(1.0 * image.width * image.height));
  const auto wanted = static_cast<unsigned>(median_of(std::move(sides)) / kCellsPerImage);
  const int side =
      std::clamp(static_cast<int>(std::bit_floor(wanted)), kMinCellSide, kMaxMosaicCellSide);
  LayerStack stack{side,
                   {(canvas.size().width - 1) / side + 2, (canvas.size().height - 1) / side + 2},
                   std::vector<Layer>(images.size())};
  pool.for_each(static_cast<int>(images.size()), [&](int index) {
    stack.layers[index] = make_layer(canvas, index, images[index], stack);
  });
  return stack;
}

void even_exposure(ThreadPool& pool, LayerStack& stack) {
  set_gains(pool, stack.layers);
  Image<WeightedColor> blend(stack.nodes.width, stack.nodes.height);
  for (const Layer& layer : stack.layers) {
    Layer::for_each_covered(layer, [&](int x, int y, const LayerNode& node) {
      const float weight = node.depth + 0.01F;
      for (int channel = 0; channel < 3; ++channel)
        blend(x, y)[channel] += weight * node.color[channel];
      blend(x, y)[3] += weight;
    });
  }
  pool.for_each(static_cast<int>(stack.layers.size()),
                [&](int index) { set_offsets(blend, stack.layers[index]); });
}

}  // namespace saccade::detail

// Draws the mosaic cell by cell. Within a cell, each layer's place in its image, its offset and its
// weight are interpolated from the four nodes.
#include <algorithm>
#include <bit>

#include "stitching/layers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stitching/compositing.cpp"
#include <hwy/foreach_target.h>

#include "imgproc/sampling-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

using Corners = std::array<float, 4>;

// A layer that no corner names fills only what the others leave.
constexpr float kFillingWeight = 1e-4F;

/// The weighted sums of a cell's red, green and blue, and the weights, pixel by pixel.
struct CellSums {
  alignas(64) float parts[4][kMaxMosaicCellSide * kMaxMosaicCellSide];
};

HWY_INLINE Floats interpolated(const Corners& corners, Floats u, Floats v) {
  const Floats upper = hn::MulAdd(u, all(corners[1] - corners[0]), all(corners[0]));
  const Floats lower = hn::MulAdd(u, all(corners[3] - corners[2]), all(corners[2]));
  return hn::MulAdd(v, lower - upper, upper);
}

/// Adds a layer to the cell whose top left node is (x, y).
void add_to_cell(const Layer& layer, int x, int y, int side, const Corners& weights,
                 CellSums& sums) {
  const auto corners_of = [&](const auto& get) {
    return Corners{get(layer.at(x, y)), get(layer.at(x + 1, y)), get(layer.at(x, y + 1)),
                   get(layer.at(x + 1, y + 1))};
  };
  const Corners xs = corners_of([](const LayerNode& node) { return node.x; });
  const Corners ys = corners_of([](const LayerNode& node) { return node.y; });
  std::array<Corners, 3> offsets{};
  for (int channel = 0; channel < 3; ++channel) {
    offsets[channel] = corners_of([&](const LayerNode& node) { return node.offset[channel]; });
  }
  const ImageView<Rgb> image = layer.image;
  const Color gain = layer.gain;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(image.data);
  const int stride = static_cast<int>(stride_of(image));
  const Floats per_pixel = all(1.0F / static_cast<float>(side));
  for (int index = 0; index < side * side; index += kLanes) {
    const Ints pixel = counting_from(index);
    const Floats u = to_floats(pixel & all_ints(side - 1)) * per_pixel;
    const Floats v =
        to_floats(hn::ShiftRightSame(pixel, std::countr_zero(static_cast<unsigned>(side)))) *
        per_pixel;
    const ImagePoints at{interpolated(xs, u, v), interpolated(ys, u, v)};
    const Mask is_inside =
        hn::And(is_within_side(at.x, image.width), is_within_side(at.y, image.height));
    if (none(is_inside)) continue;
    const Floats weight = where(is_inside, interpolated(weights, u, v) + all(kFillingWeight));
    const Ints left = truncated(clamped(at.x, image.width - 1));
    const Ints top = truncated(clamped(at.y, image.height - 1));
    const Floats along = clamped(at.x, image.width) - to_floats(left);
    const Floats down = clamped(at.y, image.height) - to_floats(top);
    const Ints first = top * all_ints(stride) + left + left + left;
    const auto words = [&](int offset) HWY_ATTR {
      return hn::GatherOffset(kInts, reinterpret_cast<const std::int32_t*>(bytes + offset), first);
    };
    // The right pixel's word starts a byte early, so that it ends within the image.
    Ints corners[4] = {words(0), hn::ShiftRight<8>(words(2)), words(stride),
                       hn::ShiftRight<8>(words(stride + 2))};
    for (int channel = 0; channel < 3; ++channel) {
      Floats values[4];
      for (int corner = 0; corner < 4; ++corner) {
        values[corner] = to_floats(corners[corner] & all_ints(255));
        corners[corner] = hn::ShiftRight<8>(corners[corner]);
      }
      const Floats upper = hn::MulAdd(along, values[1] - values[0], values[0]);
      const Floats lower = hn::MulAdd(along, values[3] - values[2], values[2]);
      const Floats value = hn::MulAdd(hn::MulAdd(down, lower - upper, upper), all(gain[channel]),
                                      interpolated(offsets[channel], u, v));
      float* sum = sums.parts[channel] + index;
      store(hn::MulAdd(weight, value, load(sum)), sum);
    }
    store(weight + load(sums.parts[3] + index), sums.parts[3] + index);
  }
}

void write_cell(const CellSums& sums, int left, int top, int side, Mosaic& mosaic) {
  constexpr hn::Rebind<std::uint8_t, hn::ScalableTag<float>> kBytes;
  std::array<std::uint8_t, 3 * kMaxMosaicCellSide * kMaxMosaicCellSide>
      colors;  // NOLINT(*-member-init): it is filled before use.
  std::array<std::uint8_t, kMaxMosaicCellSide * kMaxMosaicCellSide>
      mask;  // NOLINT(*-member-init): so is this.
  for (int index = 0; index < side * side; index += kLanes) {
    const Floats weight = load(sums.parts[3] + index);
    const Floats scale = all(1) / hn::Max(weight, all(1e-9F));
    const auto bytes = [&](Floats values)
                           HWY_ATTR { return hn::DemoteTo(kBytes, rounded(values)); };
    const auto channel = [&](int part)
                             HWY_ATTR { return bytes(load(sums.parts[part] + index) * scale); };
    hn::StoreInterleaved3(channel(0), channel(1), channel(2), kBytes, &colors[3 * index]);
    hn::StoreU(bytes(where(weight > all(0), all(255))), kBytes, &mask[index]);
  }
  const int width = std::min(side, mosaic.image.width() - left);
  for (int y = 0; y < std::min(side, mosaic.image.height() - top); ++y) {
    std::copy_n(&colors[3 * y * side], 3 * width,
                reinterpret_cast<std::uint8_t*>(&mosaic.image(left, top + y)));
    std::copy_n(&mask[y * side], width, &mosaic.mask(left, top + y));
  }
}

void draw_cell_row(const LayerStack& stack, const Image<int>& labels, int y, Mosaic& mosaic) {
  const int side = stack.cell_side;
  std::vector<int> in_row;
  for (int index = 0; index < std::ssize(stack.layers); ++index) {
    const Layer& layer = stack.layers[index];
    if (layer.holds(layer.left, y) && layer.holds(layer.left, y + 1)) in_row.push_back(index);
  }
  CellSums sums;  // NOLINT(*-member-init): each cell clears what it uses.
  for (int x = 0; x + 1 < stack.nodes.width; ++x) {
    for (float* part : sums.parts) std::fill_n(part, side * side, 0.0F);
    const std::array named{labels(x, y), labels(x + 1, y), labels(x, y + 1), labels(x + 1, y + 1)};
    const auto add_layers = [&](bool are_named) {
      for (const int index : in_row) {
        const Layer& layer = stack.layers[index];
        if ((std::ranges::count(named, index) > 0) != are_named || !layer.holds(x, y) ||
            !layer.holds(x + 1, y))
          continue;
        Corners weights{};
        std::ranges::transform(named, weights.begin(),
                               [&](int label) { return label == index ? 1.0F : 0.0F; });
        add_to_cell(layer, x, y, side, weights, sums);
      }
    };
    add_layers(true);
    if (std::count(sums.parts[3], sums.parts[3] + side * side, 0.0F) > 0) add_layers(false);
    write_cell(sums, x * side, y * side, side, mosaic);
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(draw_cell_row);

void composite(ThreadPool& pool, const LayerStack& stack, const Image<int>& labels, Size size,
               Mosaic& mosaic) {
  mosaic.image = {size.width, size.height};
  mosaic.mask = {size.width, size.height};
  pool.for_each(stack.nodes.height - 1, [&](int y) {
    HWY_DYNAMIC_DISPATCH(draw_cell_row)(stack, labels, y, mosaic);
  });
}

}  // namespace saccade::detail
#endif

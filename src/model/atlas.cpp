#include "model/atlas.hpp"

#include <map>
#include <numeric>

#include "model/triangles.hpp"

namespace saccade::detail {
namespace {

using namespace vec3;

// Every viewer's GPU takes a texture with such sides.
constexpr int kMaxWidth = 4096;
constexpr int kMaxHeight = 8192;
// In texels: a patch's colour goes on this far past its triangles, for a viewer's filtering.
constexpr int kMargin = 2;
// A flat colour takes one of JPEG's blocks, so that nothing rings into it.
constexpr int kSwatchSide = 8;

/// A patch's place in its photo and in the atlas.
struct AtlasTile {
  std::vector<Vec3> pixels;  // They are its vertices in the photo.
  Vec3 low;                  // It is the photo's pixel that is kMargin inside the tile's corner.
  Vec3 high;
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
};

/// Replaces the patches that have no photo by one for each colour, which is its first offset.
void regroup_by_color(const Mesh& mesh, std::vector<TexturePatch>& patches) {
  constexpr float kColorStep = 6;
  std::map<std::array<float, 3>, std::pair<TexturePatch, std::map<std::uint32_t, std::uint32_t>>>
      swatches;
  for (const TexturePatch& patch : patches) {
    for (std::size_t index = 0; patch.photo < 0 && index < patch.triangles.size(); ++index) {
      Triangle triangle = patch.triangles[index];
      Vec3 steps{};
      for (std::uint32_t& corner : triangle) {
        corner = patch.vertices[corner];
        steps = steps + to_vector(mesh.colors[corner]) * (1 / (3 * kColorStep));
      }
      steps = {std::round(steps.x), std::round(steps.y), std::round(steps.z)};
      auto& [swatch, numbers] = swatches[{steps.x, steps.y, steps.z}];
      swatch.offsets = {steps * kColorStep};
      for (std::uint32_t& corner : triangle) {
        const auto [number, is_new] = numbers.try_emplace(corner, swatch.vertices.size());
        if (is_new) swatch.vertices.push_back(corner);
        corner = number->second;
      }
      swatch.triangles.push_back(triangle);
    }
  }
  std::erase_if(patches, [](const TexturePatch& patch) { return patch.photo < 0; });
  for (auto& [color, swatch] : swatches) patches.push_back(std::move(swatch.first));
}

AtlasTile tile_of(const Mesh& mesh, const Photo& photo, const TexturePatch& patch) {
  AtlasTile tile{.low = {INFINITY, INFINITY}, .high = {-INFINITY, -INFINITY}};
  const PhotoProjector projector(photo);
  for (const std::uint32_t vertex : patch.vertices) {
    const Vec3& pixel = tile.pixels.emplace_back(projector(mesh.vertices[vertex]));
    // A whole pixel lets the photo be copied without resampling.
    tile.low = {std::min(tile.low.x, std::floor(pixel.x)),
                std::min(tile.low.y, std::floor(pixel.y))};
    tile.high = {std::max(tile.high.x, pixel.x), std::max(tile.high.y, pixel.y)};
  }
  return tile;
}

/// Lays the swatches and then the tiles on shelves, tallest first. Returns the width and height.
std::pair<int, int> pack(std::vector<AtlasTile>& tiles, float scale) {
  double area = 0;
  int width = kSwatchSide;
  for (AtlasTile& tile : tiles) {
    const auto side_of = [&](float Vec3::*axis) {
      if (tile.pixels.empty()) return kSwatchSide;
      return static_cast<int>(std::ceil((tile.high.*axis - tile.low.*axis) * scale)) + 2 * kMargin +
             1;
    };
    tile.width = side_of(&Vec3::x);
    tile.height = side_of(&Vec3::y);
    area += 1.0 * tile.width * tile.height;
    while (width < tile.width) width *= 2;
  }
  while (width < kMaxWidth && width < std::sqrt(area)) width *= 2;
  std::vector<std::size_t> order(tiles.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) {
    return std::pair(!tiles[index].pixels.empty(), -tiles[index].height);
  });
  int left = 0;
  int top = 0;
  int bottom = 0;
  for (const std::size_t index : order) {
    AtlasTile& tile = tiles[index];
    if (left + tile.width > width) std::tie(left, top) = std::pair(0, bottom);
    tile.left = std::exchange(left, left + tile.width);
    tile.top = top;
    bottom = std::max(bottom, top + tile.height);
  }
  return {width, bottom};
}

/// It is in the tile's own texels.
Vec3 texel_of(const AtlasTile& tile, std::size_t vertex, float scale) {
  if (tile.pixels.empty()) return {(kSwatchSide - 1) / 2.0F, (kSwatchSide - 1) / 2.0F};
  return (tile.pixels[vertex] - tile.low) * scale + Vec3{kMargin, kMargin};
}

void paint(const Photo& photo, const TexturePatch& patch, const AtlasTile& tile, float scale,
           Image<Rgb>& texture) {
  Image<Vec3> offsets(tile.width, tile.height);
  Image<std::uint8_t> is_used(tile.width, tile.height);
  // The margins go first, so that each triangle's own texels have its offsets.
  for (const float margin : {1.0F * kMargin, 0.0F}) {
    for (const Triangle& triangle : patch.triangles) {
      const std::array corners{texel_of(tile, triangle[0], scale),
                               texel_of(tile, triangle[1], scale),
                               texel_of(tile, triangle[2], scale)};
      for_each_pixel_near(
          corners, margin, tile.width, tile.height, [&](int x, int y, const Vec3& weights) {
            const Vec3 inside{std::max(weights.x, 0.0F), std::max(weights.y, 0.0F),
                              std::max(weights.z, 1e-6F)};
            offsets(x, y) =
                (patch.offsets[triangle[0]] * inside.x + patch.offsets[triangle[1]] * inside.y +
                 patch.offsets[triangle[2]] * inside.z) *
                (1 / (inside.x + inside.y + inside.z));
            is_used(x, y) = 1;
          });
    }
  }
  const auto color_of = [&](int x, int y) {
    const Vec3 pixel =
        tile.low +
        Vec3{static_cast<float>(x - kMargin), static_cast<float>(y - kMargin)} * (1 / scale);
    return exposed(color_at(photo.color, pixel.x, pixel.y), photo.gain) + offsets(x, y);
  };
  // The rest of the tile has the mean colour, which costs no bytes and suits a viewer's mipmaps.
  Vec3 sum{};
  float count = 0;
  for (int y = 0; y < tile.height; ++y) {
    for (int x = 0; x < tile.width; ++x) {
      if (is_used(x, y) == 0) continue;
      const Vec3 color = color_of(x, y);
      texture(tile.left + x, tile.top + y) = to_color(color);
      sum = sum + color;
      count += 1;
    }
  }
  const Rgb mean = to_color(sum * (1 / count));
  for (int y = 0; y < tile.height; ++y) {
    for (int x = 0; x < tile.width; ++x) {
      if (is_used(x, y) == 0) texture(tile.left + x, tile.top + y) = mean;
    }
  }
}

}  // namespace

TexturedMesh make_atlas(ThreadPool& threads, const Mesh& mesh, std::span<const Photo> photos,
                        std::vector<TexturePatch> patches) {
  constexpr float kShrink = 0.9F;
  constexpr float kMinScale = 1e-3F;
  regroup_by_color(mesh, patches);
  const int count = static_cast<int>(patches.size());
  std::vector<AtlasTile> tiles(count);
  threads.for_each(count, [&](int index) {
    if (patches[index].photo >= 0)
      tiles[index] = tile_of(mesh, photos[patches[index].photo], patches[index]);
  });
  float scale = 1;
  auto [width, height] = pack(tiles, scale);
  while ((width > kMaxWidth || height > kMaxHeight) && scale > kMinScale)
    std::tie(width, height) = pack(tiles, scale *= kShrink);
  TexturedMesh model{.texture = {width, height}};
  threads.for_each(count, [&](int index) {
    const TexturePatch& patch = patches[index];
    const AtlasTile& tile = tiles[index];
    if (patch.photo >= 0) return paint(photos[patch.photo], patch, tile, scale, model.texture);
    for (int y = 0; y < tile.height; ++y)
      std::fill_n(&model.texture(tile.left, tile.top + y), tile.width, to_color(patch.offsets[0]));
  });
  for (int index = 0; index < count; ++index) {
    const auto first = static_cast<std::uint32_t>(model.mesh.vertices.size());
    for (const auto& [a, b, c] : patches[index].triangles)
      model.mesh.triangles.push_back({first + a, first + b, first + c});
    for (std::size_t number = 0; const std::uint32_t vertex : patches[index].vertices) {
      model.mesh.vertices.push_back(mesh.vertices[vertex]);
      model.mesh.normals.push_back(mesh.normals[vertex]);
      const Vec3 texel = texel_of(tiles[index], number++, scale);
      model.coordinates.push_back(
          {(static_cast<float>(tiles[index].left) + texel.x + 0.5F) / static_cast<float>(width),
           (static_cast<float>(tiles[index].top) + texel.y + 0.5F) / static_cast<float>(height)});
    }
  }
  return model;
}

}  // namespace saccade::detail

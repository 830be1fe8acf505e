#include "model/seam_levelling.hpp"

#include <unordered_map>

#include "model/triangles.hpp"

namespace saccade::detail {
namespace {

using namespace vec3;

// The photos are compared at this width, where a pixel or two of misalignment does not count.
constexpr int kComparedWidth = 80;
// How hard a vertex is drawn to the mean, beside the 1 with which each triangle draws it to its
// own.
constexpr float kInnerPull = 0.2F;
constexpr float kSeamPull = 3;
constexpr int kSweeps = 30;

Vec3 smooth_color(const Photo& photo, const SmallImage& image, const PhotoProjector& projector,
                  const Vec3& point) {
  const Vec3 pixel = projector(point);
  return exposed(image.at(pixel.x, pixel.y), photo.gain);
}

/// A photo's weight is proportional to its resolution there.
std::vector<Vec3> mean_colors(const Mesh& mesh, std::span<const Photo> photos,
                              std::span<const SmallImage> images,
                              std::span<const std::vector<Quality>> qualities) {
  std::vector<Vec3> sums(mesh.vertices.size());
  std::vector<float> weights(sums.size());
  for (std::size_t photo = 0; photo < photos.size(); ++photo) {
    std::vector<Quality> best(sums.size());
    for (std::size_t index = 0; index < mesh.triangles.size(); ++index) {
      if (qualities[photo][index] == 0) continue;
      for (const std::uint32_t corner : mesh.triangles[index])
        best[corner] = std::max(best[corner], qualities[photo][index]);
    }
    const PhotoProjector projector(photos[photo]);
    for (std::size_t vertex = 0; vertex < sums.size(); ++vertex) {
      if (best[vertex] == 0) continue;
      const float weight = std::exp2(static_cast<float>(best[vertex]) / kQualityPerOctave);
      sums[vertex] =
          sums[vertex] +
          smooth_color(photos[photo], images[photo], projector, mesh.vertices[vertex]) * weight;
      weights[vertex] += weight;
    }
  }
  std::ranges::transform(sums, weights, sums.begin(), [](const Vec3& sum, float weight) {
    return sum * (1 / std::max(weight, 1.0F));
  });
  return sums;
}

TexturePatch cut_out(const Mesh& mesh, const Chart& chart) {
  TexturePatch patch{chart.photo};
  std::unordered_map<std::uint32_t, std::uint32_t> numbers;
  for (const int index : chart.triangles) {
    for (std::uint32_t& corner : patch.triangles.emplace_back(mesh.triangles[index])) {
      const auto [number, is_new] = numbers.try_emplace(corner, patch.vertices.size());
      if (is_new) patch.vertices.push_back(corner);
      corner = number->second;
    }
  }
  return patch;
}

/// Jacobi's iteration on sum(pull * (offset - wanted)^2) + the offsets' variance in each triangle.
void smooth_offsets(TexturePatch& patch, std::span<const float> pulls) {
  const std::vector<Vec3> wanted = patch.offsets;
  std::vector<Vec3> sums(wanted.size());
  std::vector<float> weights(pulls.begin(), pulls.end());
  for (const Triangle& triangle : patch.triangles) {
    for (const std::uint32_t corner : triangle) weights[corner] += 1;
  }
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    std::ranges::transform(wanted, pulls, sums.begin(),
                           [](const Vec3& offset, float pull) { return offset * pull; });
    for (const Triangle& triangle : patch.triangles) {
      const Vec3 mean =
          (patch.offsets[triangle[0]] + patch.offsets[triangle[1]] + patch.offsets[triangle[2]]) *
          (1.0F / 3);
      for (const std::uint32_t corner : triangle) sums[corner] = sums[corner] + mean;
    }
    std::ranges::transform(sums, weights, patch.offsets.begin(),
                           [](const Vec3& sum, float weight) { return sum * (1 / weight); });
  }
}

}  // namespace

std::vector<TexturePatch> level_seams(ThreadPool& threads, const Mesh& mesh,
                                      std::span<const Photo> photos,
                                      std::span<const std::vector<Quality>> qualities,
                                      std::span<const Chart> charts) {
  std::vector<SmallImage> images(photos.size());
  threads.for_each(static_cast<int>(photos.size()), [&](int index) {
    images[index] =
        SmallImage(photos[index].color, std::max(photos[index].camera.width / kComparedWidth, 1));
  });
  const std::vector<Vec3> means = mean_colors(mesh, photos, images, qualities);
  std::vector<TexturePatch> patches(charts.size());
  threads.for_each(static_cast<int>(charts.size()),
                   [&](int index) { patches[index] = cut_out(mesh, charts[index]); });
  std::vector<int> uses(mesh.vertices.size());
  for (const TexturePatch& patch : patches) {
    for (const std::uint32_t vertex : patch.vertices) uses[vertex] += patch.photo >= 0 ? 1 : 0;
  }
  threads.for_each(static_cast<int>(patches.size()), [&](int index) {
    TexturePatch& patch = patches[index];
    if (patch.photo < 0) return;
    const Photo& photo = photos[patch.photo];
    const PhotoProjector projector(photo);
    std::vector<float> pulls;
    for (const std::uint32_t vertex : patch.vertices) {
      patch.offsets.push_back(means[vertex] - smooth_color(photo, images[patch.photo], projector,
                                                           mesh.vertices[vertex]));
      pulls.push_back(uses[vertex] > 1 ? kSeamPull : kInnerPull);
    }
    smooth_offsets(patch, pulls);
  });
  return patches;
}

}  // namespace saccade::detail

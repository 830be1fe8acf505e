// Which photos show each triangle, and how well.
#pragma once

#include <cstdint>
#include <vector>

#include "model/photos.hpp"

namespace saccade::detail {

/// It is 0 where the photo does not show the triangle. It rises by kQualityPerOctave with
/// each doubling of the pixels that the triangle has, or of the photo's squared sharpness.
using Quality = std::uint8_t;
inline constexpr int kQualityPerOctave = 8;

/// Gives the Quality of each of the mesh's triangles in the photo.
std::vector<Quality> rate_triangles(const Mesh& mesh, const Photo& photo, float voxel_size);

}  // namespace saccade::detail

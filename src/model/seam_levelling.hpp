// Evens out the colours of a texture's charts, so that the seams between them do not show.
#pragma once

#include "model/labelling.hpp"

namespace saccade::detail {

/// A chart with vertices of its own.
struct TexturePatch {
  int photo = -1;
  std::vector<std::uint32_t> vertices;                  ///< They are indices into the mesh's.
  std::vector<std::array<std::uint32_t, 3>> triangles;  ///< They are indices into `vertices`.
  /// For each vertex, what is added to the photo's colour after its gain.
  std::vector<Vec3> offsets;
};

/// Each chart's smooth part is drawn to the mean of all photos, and at its border firmly. That also
/// takes out vignetting and broad highlights. Charts with no photo get no offsets.
std::vector<TexturePatch> level_seams(ThreadPool& threads, const Mesh& mesh,
                                      std::span<const Photo> photos,
                                      std::span<const std::vector<Quality>> qualities,
                                      std::span<const Chart> charts);

}  // namespace saccade::detail

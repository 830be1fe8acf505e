#include "model/textured_mesh.hpp"

#include "model/atlas.hpp"
#include "model/photo_alignment.hpp"
#include "model/simplify.hpp"
#include "saccade/error.hpp"

namespace saccade::detail {

TexturedMesh make_textured_mesh(ThreadPool& threads, const Mesh& mesh, float voxel_size,
                                int max_triangles, std::vector<Photo> photos) {
  constexpr float kMaxEdgeInVoxels = 6;
  const Mesh small = simplified(mesh, voxel_size, max_triangles, kMaxEdgeInVoxels * voxel_size);
  if (small.triangles.empty()) throw InvalidArgument("the mesh is too small to keep any triangles");
  std::vector<std::vector<Quality>> qualities(photos.size());
  const auto rate = [&] {
    threads.for_each(static_cast<int>(photos.size()), [&](int index) {
      qualities[index] = rate_triangles(small, photos[index], voxel_size);
    });
  };
  for (Photo& photo : photos)
    photo.camera_from_world = photo.color_from_depth * inverse(photo.world_from_depth);
  rate();
  align_photos(threads, small, qualities, photos);
  rate();
  const std::vector<Chart> charts = choose_charts(small, qualities, voxel_size);
  return make_atlas(threads, small, photos, level_seams(threads, small, photos, qualities, charts));
}

}  // namespace saccade::detail

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

#include "io/file.hpp"
#include "saccade/io.hpp"

namespace saccade {
namespace {

/// Writes `count` records of `kBytes` each, which `fill(index, destination)` lays out, in batches:
/// a call into stdio for each would take longer than the disk does.
template <std::size_t kBytes, class Fill>
void write_records(detail::OutputFile& file, std::size_t count, const Fill& fill) {
  constexpr std::size_t kBatch = 8192;
  std::string batch(kBatch * kBytes, '\0');
  for (std::size_t first = 0; first < count; first += kBatch) {
    const std::size_t size = std::min(kBatch, count - first);
    for (std::size_t i = 0; i < size; ++i) {
      fill(first + i, &batch[i * kBytes]);
    }
    file.write({batch.data(), size * kBytes});
  }
}

}  // namespace

void write_ply(const std::filesystem::path& path, const Mesh& mesh) {
  if (mesh.normals.size() != mesh.vertices.size()) {
    throw detail::file_error<InvalidArgument>(
        path, "the mesh has {} vertices but {} normals; give one for each", mesh.vertices.size(),
        mesh.normals.size());
  }
  detail::OutputFile file(path);
  // Indices are "int", which every reader takes; the memory budget keeps them far below 2^31.
  file.write(
      fmt::format("ply\nformat binary_{}_endian 1.0\n"
                  "element vertex {}\n"
                  "property float x\nproperty float y\nproperty float z\n"
                  "property float nx\nproperty float ny\nproperty float nz\n"
                  "element face {}\n"
                  "property list uchar int vertex_indices\n"
                  "end_header\n",
                  std::endian::native == std::endian::little ? "little" : "big",
                  mesh.vertices.size(), mesh.triangles.size()));

  static_assert(sizeof(Vec3) == 3 * sizeof(float));
  write_records<2 * sizeof(Vec3)>(file, mesh.vertices.size(), [&](std::size_t i, char* record) {
    std::memcpy(record, &mesh.vertices[i], sizeof(Vec3));
    std::memcpy(record + sizeof(Vec3), &mesh.normals[i], sizeof(Vec3));
  });
  constexpr std::size_t kIndexBytes = 3 * sizeof(std::uint32_t);
  write_records<1 + kIndexBytes>(file, mesh.triangles.size(), [&](std::size_t i, char* record) {
    record[0] = 3;
    std::memcpy(record + 1, mesh.triangles[i].data(), kIndexBytes);
  });
  file.commit();
}

}  // namespace saccade

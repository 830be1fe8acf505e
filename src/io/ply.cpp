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

/// Writes the header, which ends with `later_elements`, and the vertices.
void write_vertices(detail::OutputFile& file, const std::vector<Vec3>& points,
                    const std::vector<Vec3>& normals, std::string_view later_elements) {
  file.write(
      fmt::format("ply\nformat binary_{}_endian 1.0\n"
                  "element vertex {}\n"
                  "property float x\nproperty float y\nproperty float z\n"
                  "property float nx\nproperty float ny\nproperty float nz\n"
                  "{}end_header\n",
                  std::endian::native == std::endian::little ? "little" : "big", points.size(),
                  later_elements));
  static_assert(sizeof(Vec3) == 3 * sizeof(float));
  write_records<2 * sizeof(Vec3)>(file, points.size(), [&](std::size_t i, char* record) {
    std::memcpy(record, &points[i], sizeof(Vec3));
    std::memcpy(record + sizeof(Vec3), &normals[i], sizeof(Vec3));
  });
}

void check_normals(const std::filesystem::path& path, const std::vector<Vec3>& points,
                   const std::vector<Vec3>& normals) {
  if (normals.size() != points.size()) {
    throw detail::file_error<InvalidArgument>(
        path, "there are {} vertices but {} normals; give one for each", points.size(),
        normals.size());
  }
}

}  // namespace

void write_ply(const std::filesystem::path& path, const PointCloud& cloud) {
  check_normals(path, cloud.points, cloud.normals);
  detail::OutputFile file(path);
  write_vertices(file, cloud.points, cloud.normals, "");
  file.commit();
}

void write_ply(const std::filesystem::path& path, const Mesh& mesh) {
  check_normals(path, mesh.vertices, mesh.normals);
  detail::OutputFile file(path);
  // Indices are "int", which every reader takes; the memory budget keeps them far below 2^31.
  write_vertices(file, mesh.vertices, mesh.normals,
                 fmt::format("element face {}\nproperty list uchar int vertex_indices\n",
                             mesh.triangles.size()));
  constexpr std::size_t kIndexBytes = 3 * sizeof(std::uint32_t);
  write_records<1 + kIndexBytes>(file, mesh.triangles.size(), [&](std::size_t i, char* record) {
    record[0] = 3;
    std::memcpy(record + 1, mesh.triangles[i].data(), kIndexBytes);
  });
  file.commit();
}

}  // namespace saccade

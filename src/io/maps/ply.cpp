#include "io/maps/ply.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

#include "platform/output_file.hpp"
#include "saccade/io.hpp"

namespace saccade {
namespace {

/// Writes `count` records of `bytes` each, which `fill(index, destination)` lays out, in batches:
/// a call into stdio for each would take longer than the disk does.
template <class Fill>
void write_records(detail::OutputFile& file, std::size_t count, std::size_t bytes,
                   const Fill& fill) {
  constexpr std::size_t kBatch = 8192;
  std::string batch(kBatch * bytes, '\0');
  for (std::size_t first = 0; first < count; first += kBatch) {
    const std::size_t size = std::min(kBatch, count - first);
    for (std::size_t i = 0; i < size; ++i) {
      fill(first + i, &batch[i * bytes]);
    }
    file.write({batch.data(), size * bytes});
  }
}

struct Vertices {
  const std::vector<Vec3>& points;
  const std::vector<Vec3>& normals;
  const std::vector<Rgb>& colors;
};

/// Writes the header, which ends with `later_elements`, and the vertices.
void write_vertices(detail::OutputFile& file, const Vertices& vertices,
                    std::string_view later_elements, std::string_view comments = "") {
  const bool has_colors = !vertices.colors.empty();
  file.write(fmt::format(
      "ply\nformat binary_{}_endian 1.0\n"
      "{}element vertex {}\n"
      "property float x\nproperty float y\nproperty float z\n"
      "property float nx\nproperty float ny\nproperty float nz\n"
      "{}{}end_header\n",
      std::endian::native == std::endian::little ? "little" : "big", comments,
      vertices.points.size(),
      has_colors ? "property uchar red\nproperty uchar green\nproperty uchar blue\n" : "",
      later_elements));
  static_assert(sizeof(Vec3) == 3 * sizeof(float));
  const auto fill = [&](std::size_t i, char* record) {
    std::memcpy(record, &vertices.points[i], sizeof(Vec3));
    std::memcpy(record + sizeof(Vec3), &vertices.normals[i], sizeof(Vec3));
    if (has_colors) std::memcpy(record + 2 * sizeof(Vec3), &vertices.colors[i], sizeof(Rgb));
  };
  write_records(file, vertices.points.size(), 2 * sizeof(Vec3) + (has_colors ? sizeof(Rgb) : 0),
                fill);
}

void check_vertices(const std::filesystem::path& path, const Vertices& vertices) {
  const auto check = [&](std::size_t count, std::string_view what) {
    if (count != vertices.points.size()) {
      throw detail::file_error<InvalidArgument>(
          path, "there are {} vertices but {} {}; give one for each", vertices.points.size(), count,
          what);
    }
  };
  check(vertices.normals.size(), "normals");
  if (!vertices.colors.empty()) check(vertices.colors.size(), "colours");
}

}  // namespace

void write_ply(const std::filesystem::path& path, const PointCloud& cloud) {
  const Vertices vertices{cloud.points, cloud.normals, cloud.colors};
  check_vertices(path, vertices);
  detail::OutputFile file(path);
  write_vertices(file, vertices, "");
  file.commit();
}

void write_ply(const std::filesystem::path& path, const Mesh& mesh) {
  detail::write_ply_with_offset(path, mesh, {});
}

void detail::write_ply_with_offset(const std::filesystem::path& path, const Mesh& mesh,
                                   const std::array<double, 3>& offset) {
  const Vertices vertices{mesh.vertices, mesh.normals, mesh.colors};
  check_vertices(path, vertices);
  detail::OutputFile file(path);
  // Indices are "int", which every reader takes; the memory budget keeps them far below 2^31.
  write_vertices(file, vertices,
                 fmt::format("element face {}\nproperty list uchar int vertex_indices\n",
                             mesh.triangles.size()),
                 offset == std::array<double, 3>{}
                     ? ""
                     : fmt::format("comment offset {:.0f}\n", fmt::join(offset, " ")));
  constexpr std::size_t kIndexBytes = 3 * sizeof(std::uint32_t);
  write_records(file, mesh.triangles.size(), 1 + kIndexBytes, [&](std::size_t i, char* record) {
    record[0] = 3;
    std::memcpy(record + 1, mesh.triangles[i].data(), kIndexBytes);
  });
  file.commit();
}

}  // namespace saccade

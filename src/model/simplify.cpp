#include "model/simplify.hpp"

#include <meshoptimizer.h>

#include <functional>
#include <numeric>
#include <unordered_map>
#include <vector>

#include "model/triangles.hpp"

namespace saccade::detail {
namespace {

using namespace vec3;

// A loose piece with less area than this many faces of a voxel is noise: 12 cm square at 1 cm.
constexpr float kMinPieceArea = 150;
constexpr float kMaxErrorInVoxels = 1.0F / 3;

/// The largest piece always stays.
std::vector<Triangle> without_floaters(const Mesh& mesh, float min_area) {
  std::vector<std::uint32_t> parents(mesh.vertices.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root_of = [&](std::uint32_t vertex) {
    while (parents[vertex] != vertex) vertex = parents[vertex] = parents[parents[vertex]];
    return vertex;
  };
  for (const Triangle& triangle : mesh.triangles) {
    const std::uint32_t root = root_of(triangle[0]);
    for (const std::uint32_t corner : triangle) parents[root_of(corner)] = root;
  }
  std::vector<double> areas(parents.size());
  for (const Triangle& triangle : mesh.triangles)
    areas[root_of(triangle[0])] += length(area_vector(mesh, triangle));
  const double least = std::min<double>(min_area, std::ranges::max(areas));
  std::vector<Triangle> kept = mesh.triangles;
  std::erase_if(kept,
                [&](const Triangle& triangle) { return areas[root_of(triangle[0])] < least; });
  return kept;
}

/// `error` is a share of the mesh's extent.
void collapse_edges(const Mesh& mesh, std::vector<Triangle>& triangles, std::size_t wanted,
                    float error) {
  std::uint32_t* indices = triangles.data()->data();
  const std::size_t count =
      meshopt_simplify(indices, indices, 3 * triangles.size(), &mesh.vertices[0].x,
                       mesh.vertices.size(), sizeof(Vec3), 3 * wanted, error);
  triangles.resize(count / 3);
}

/// Keeps only the vertices that the triangles use.
Mesh with_triangles(const Mesh& mesh, std::vector<Triangle> triangles) {
  Mesh kept{.triangles = std::move(triangles)};
  std::vector<std::uint32_t> counts(mesh.vertices.size());  // Each is the new index plus 1.
  for (Triangle& triangle : kept.triangles) {
    for (std::uint32_t& corner : triangle) {
      if (counts[corner] == 0) {
        kept.vertices.push_back(mesh.vertices[corner]);
        kept.normals.push_back(mesh.normals[corner]);
        if (!mesh.colors.empty()) kept.colors.push_back(mesh.colors[corner]);
        counts[corner] = static_cast<std::uint32_t>(kept.vertices.size());
      }
      corner = counts[corner] - 1;
    }
  }
  return kept;
}

std::uint32_t add_midpoint(Mesh& mesh, std::uint64_t edge) {
  const auto first = static_cast<std::uint32_t>(edge);
  const auto second = static_cast<std::uint32_t>(edge >> 32U);
  mesh.vertices.push_back((mesh.vertices[first] + mesh.vertices[second]) * 0.5F);
  const Vec3 normal = mesh.normals[first] + mesh.normals[second];
  mesh.normals.push_back(length(normal) > 0 ? normalized(normal) : Vec3(mesh.normals[first]));
  if (!mesh.colors.empty())
    mesh.colors.push_back(
        to_color((to_vector(mesh.colors[first]) + to_vector(mesh.colors[second])) * 0.5F));
  return static_cast<std::uint32_t>(mesh.vertices.size() - 1);
}

/// Halves the longest edges, in every triangle that has them. Returns whether there were any.
bool split_long_edges(Mesh& mesh, std::size_t max_triangles, float max_edge) {
  const auto length_of = [&](const Triangle& triangle, int side) {
    return length(mesh.vertices[triangle[side]] - mesh.vertices[triangle[(side + 1) % 3]]);
  };
  std::vector<float> lengths;
  for (const Triangle& triangle : mesh.triangles) {
    for (int side = 0; side < 3; ++side) {
      if (length_of(triangle, side) > max_edge) lengths.push_back(length_of(triangle, side));
    }
  }
  // Each of those adds a triangle. Only the longer half goes in one round, which keeps them plump.
  std::ranges::sort(lengths, std::greater{});
  if (!lengths.empty()) max_edge = std::max(max_edge, lengths[0] * 0.7F);
  if (const std::size_t room = max_triangles - mesh.triangles.size(); lengths.size() > room)
    max_edge = std::max(max_edge, lengths[room]);
  std::unordered_map<std::uint64_t, std::uint32_t> midpoints;
  const std::size_t old_vertices = mesh.vertices.size();
  for (std::size_t index = 0; index < mesh.triangles.size();) {
    const Triangle triangle = mesh.triangles[index];
    int longest = -1;
    for (int side = 0; side < 3; ++side) {
      if (std::max(triangle[side], triangle[(side + 1) % 3]) < old_vertices &&
          length_of(triangle, side) > (longest < 0 ? max_edge : length_of(triangle, longest)))
        longest = side;
    }
    if (longest < 0) {
      ++index;
      continue;
    }
    const auto [midpoint, is_new] = midpoints.try_emplace(edge_key(triangle, longest));
    if (is_new) midpoint->second = add_midpoint(mesh, midpoint->first);
    mesh.triangles[index][longest] = midpoint->second;
    mesh.triangles.emplace_back(triangle)[(longest + 1) % 3] = midpoint->second;
  }
  return !midpoints.empty();
}

}  // namespace

Mesh simplified(const Mesh& mesh, float voxel_size, int max_triangles, float max_edge) {
  const auto budget = static_cast<std::size_t>(max_triangles);
  // A tenth of the budget is kept for the long edges.
  const std::size_t wanted = budget - budget / 10;
  std::vector<Triangle> triangles = without_floaters(mesh, kMinPieceArea * voxel_size * voxel_size);
  const float extent =
      meshopt_simplifyScale(&mesh.vertices[0].x, mesh.vertices.size(), sizeof(Vec3));
  collapse_edges(mesh, triangles, 0, kMaxErrorInVoxels * voxel_size / extent);
  Mesh small = with_triangles(mesh, std::move(triangles));
  if (small.triangles.size() > wanted) collapse_edges(small, small.triangles, wanted, 1);
  if (small.triangles.size() > budget) {
    // Collapses keep every hole and handle, and a tiny budget cannot.
    triangles = small.triangles;
    small.triangles.resize(meshopt_simplifySloppy(small.triangles.data()->data(),
                                                  triangles.data()->data(), 3 * triangles.size(),
                                                  &small.vertices[0].x, small.vertices.size(),
                                                  sizeof(Vec3), 3 * budget, 1) /
                           3);
  }
  small = with_triangles(small, small.triangles);
  while (split_long_edges(small, budget, max_edge)) {
  }
  return small;
}

}  // namespace saccade::detail

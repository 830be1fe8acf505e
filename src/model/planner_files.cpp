#include "model/planner_files.hpp"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <vector>

#include "core/checks.hpp"
#include "core/vec3.hpp"
#include "platform/output_file.hpp"

namespace saccade::detail {
namespace {

using namespace vec3;

Vec3 to_floats(int x, int y, int z) {
  return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
}

template <class Visit>
void for_each_seen_cell(const OccupancyGrid& grid, const Pose& frame, const Visit& visit) {
  const std::int8_t* cell = grid.cells.data();
  for (int z = 0; z < grid.size[2]; ++z) {
    for (int y = 0; y < grid.size[1]; ++y) {
      for (int x = 0; x < grid.size[0]; ++x, ++cell) {
        if (*cell != OccupancyGrid::kUnseen)
          visit(frame * (grid.origin + to_floats(x, y, z) * grid.cell_size), *cell);
      }
    }
  }
}

bool is_free_at(const OccupancyGrid& grid, const Vec3& point) {
  const Vec3 place = (point - grid.origin) * (1 / grid.cell_size);
  std::size_t index = 0;
  for (int axis = 2; const float along : {place.z, place.y, place.x}) {
    const long cell = std::lround(along);
    if (cell < 0 || cell >= grid.size[axis]) return false;
    index = index * grid.size[axis--] + cell;
  }
  return grid.cells[index] < 0;
}

}  // namespace

FloorMap flatten(const OccupancyGrid& grid, const Pose& floor_from_grid,
                 const std::array<float, 2>& heights) {
  const float side = grid.cell_size;
  const Vec3 middle =
      floor_from_grid *
      (grid.origin + to_floats(grid.size[0], grid.size[1], grid.size[2]) * (side / 2));
  std::array low{middle.x, middle.y};
  std::array high = low;
  for_each_seen_cell(grid, floor_from_grid, [&](const Vec3& centre, int /*cell*/) {
    low = {std::min(low[0], centre.x), std::min(low[1], centre.y)};
    high = {std::max(high[0], centre.x), std::max(high[1], centre.y)};
  });
  for (float& edge : low) edge = (std::floor(edge / side) - 1) * side;
  const int width = static_cast<int>((high[0] - low[0]) / side) + 2;
  const int height = static_cast<int>((high[1] - low[1]) / side) + 2;
  checked_grid_cells({1.0 * width, 1.0 * height, 1});
  FloorMap map{{width, height}, side, low};
  const Pose grid_from_floor = inverse(floor_from_grid);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const Vec3 foot =
          Vec3{low[0], low[1], heights[0]} + (to_floats(x, y, 0) + Vec3{0.5F, 0.5F, 0.5F}) * side;
      map.pixels(x, height - 1 - y) =
          is_free_at(grid, grid_from_floor * foot) ? kFreeGrey : kUnseenGrey;
    }
  }
  for_each_seen_cell(grid, floor_from_grid, [&](const Vec3& centre, int cell) {
    if (cell < 0 || centre.z < heights[0] || centre.z > heights[1]) return;
    // The grids are turned against each other, so centres alone would leave gaps in a wall.
    constexpr float kReach = 0.25F;
    for (const float down : {-kReach, kReach}) {
      for (const float across : {-kReach, kReach}) {
        map.pixels(static_cast<int>((centre.x - low[0]) / side + across),
                   height - 1 - static_cast<int>((centre.y - low[1]) / side + down)) =
            kOccupiedGrey;
      }
    }
  });
  return map;
}

std::filesystem::path floor_map_image_path(const std::filesystem::path& path) {
  return std::filesystem::path(path).replace_extension(".pgm");
}

void write_floor_map(const std::filesystem::path& path, const FloorMap& map) {
  OutputBatch both;
  OutputFile image(floor_map_image_path(path));
  image.write(fmt::format("P5\n{} {}\n255\n", map.pixels.width(), map.pixels.height()));
  image.write({reinterpret_cast<const char*>(map.pixels.data()), map.pixels.size()});
  image.commit();
  YAML::Emitter name;
  name << YAML::DoubleQuoted << floor_map_image_path(path).filename().string();
  OutputFile file(path);
  // Nav2's usual free_thresh of 0.25 would read the unseen grey as free.
  file.write(fmt::format(
      "image: {}\nmode: trinary\nresolution: {}\norigin: [{:.4f}, {:.4f}, 0.0]\nnegate: 0\n"
      "occupied_thresh: 0.65\nfree_thresh: 0.196\n",
      name.c_str(), map.resolution, map.origin[0], map.origin[1]));
  file.commit();
  both.commit();
}

void write_npy(const std::filesystem::path& path, std::span<const float> values,
               const std::array<int, 3>& size) {
  // The format wants the data to start at a multiple of 64 bytes.
  constexpr char kHeaderBytes = 128 - 10;
  OutputFile file(path);
  file.write(std::string{'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, kHeaderBytes, 0});
  file.write(
      fmt::format("{:<{}}\n",
                  fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}, {})}}",
                              size[2], size[1], size[0]),
                  kHeaderBytes - 1));
  file.write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  file.commit();
}

}  // namespace saccade::detail

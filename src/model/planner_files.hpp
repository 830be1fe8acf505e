// The files that a planner reads: a distance field for NumPy, and a 2D map for Nav2.
#pragma once

#include <array>
#include <filesystem>
#include <span>

#include "saccade/distance_field.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

/// The grey levels that Nav2's map saver writes.
inline constexpr std::uint8_t kOccupiedGrey = 0;
inline constexpr std::uint8_t kUnseenGrey = 205;
inline constexpr std::uint8_t kFreeGrey = 254;

/// The floor seen from above, with x to the right and y upwards.
struct FloorMap {
  Image<std::uint8_t> pixels;
  float resolution = 0;           ///< It is a pixel's side, in metres.
  std::array<float, 2> origin{};  ///< It is the lower left corner's x and y.
};

/// A pixel is occupied if any cell in the band of heights is. Otherwise it is free if the foot of
/// the band was seen to be, since what stands there may be hidden behind something low.
FloorMap flatten(const OccupancyGrid& grid, const Pose& floor_from_grid,
                 const std::array<float, 2>& heights);

/// The PGM that goes with that YAML file.
std::filesystem::path floor_map_image_path(const std::filesystem::path& path);
void write_floor_map(const std::filesystem::path& path, const FloorMap& map);

/// `size` is along x, y and z, and the array's shape is the reverse.
void write_npy(const std::filesystem::path& path, std::span<const float> values,
               const std::array<int, 3>& size);

}  // namespace saccade::detail

// The records of a version 1 map, exactly as they lie in the file; docs/formats.md has their order.
// Released files depend on them, so they never change, and they use none of the library's types.
#pragma once

#include <array>
#include <cstdint>

namespace saccade::detail {

class MapInput;
struct SavedMap;

namespace version1 {

inline constexpr std::uint32_t kVersion = 1;

/// The voxels along a block's side. Within a block x runs fastest, then y.
inline constexpr int kStoredBlockSide = 8;
inline constexpr int kStoredBlockVoxels = kStoredBlockSide * kStoredBlockSide * kStoredBlockSide;

using StoredCount = std::uint32_t;
using StoredFlag = std::uint8_t;
using StoredKeyframeIndex = std::int32_t;
using StoredDepth = std::uint16_t;
using StoredDescriptor = std::array<std::uint8_t, 32>;

struct StoredSettings {
  float voxel_size, truncation;  ///< In metres.
};
static_assert(sizeof(StoredSettings) == 8);

struct StoredPose {
  std::array<double, 9> rotation;  ///< Row by row.
  std::array<double, 3> translation;
};
static_assert(sizeof(StoredPose) == 96);

/// A block's coordinates, in blocks.
struct StoredBlock {
  std::int32_t x, y, z;
};
static_assert(sizeof(StoredBlock) == 12);

struct StoredVoxel {
  std::uint16_t weight;   ///< 0 if the voxel was never seen.
  std::int16_t distance;  ///< In 32,760ths of the truncation, or of 8 voxels if that is 0.
};
static_assert(sizeof(StoredVoxel) == 4);

struct StoredVoxelColor {
  std::uint8_t red, green, blue, weight;
};
static_assert(sizeof(StoredVoxelColor) == 4);

struct StoredPixel {
  std::uint8_t red, green, blue;
};
static_assert(sizeof(StoredPixel) == 3);

struct StoredVector {
  float x, y, z;
};
static_assert(sizeof(StoredVector) == 12);

struct StoredTwist {
  StoredVector linear, angular;
};
static_assert(sizeof(StoredTwist) == 24);

struct StoredCamera {
  float fx, fy, cx, cy;
  std::int32_t width, height;
  float k1, k2, p1, p2, k3;
};
static_assert(sizeof(StoredCamera) == 44);

/// What follows a keyframe's pose, and comes before its images.
struct StoredView {
  StoredTwist color_delay, color_readout;
  float median_depth;  ///< In metres.
  StoredCamera camera;
  float units_per_metre;
};
static_assert(sizeof(StoredView) == 100);

struct StoredEdge {
  StoredKeyframeIndex first, second;
  StoredPose first_from_second;
  double weight;
};
static_assert(sizeof(StoredEdge) == 112);

/// Each reads one part of the file. Version 2 has the same parts, as sections.
void read_settings(MapInput& input, SavedMap& map);
void read_blocks(MapInput& input, SavedMap& map);
void read_keyframes(MapInput& input, SavedMap& map);
void read_links(MapInput& input, SavedMap& map);

/// Reads all that follows the header, and verifies the checksum. The values are not yet checked.
SavedMap read_map(MapInput& input);

}  // namespace version1
}  // namespace saccade::detail

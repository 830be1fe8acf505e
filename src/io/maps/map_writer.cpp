// Writes a map in the newest format, which is version 2. No reader depends on this file.
#include <algorithm>
#include <functional>
#include <tuple>

#include "io/maps/map_stream.hpp"
#include "io/maps/map_version1.hpp"
#include "io/maps/map_version2.hpp"
#include "platform/output_file.hpp"
#include "saccade/map_file.hpp"
#include "slam/saved_map.hpp"

namespace saccade {
namespace detail {
namespace {

// The sections hold version 1's records.
using namespace version1;

static_assert(kBlockSide == kStoredBlockSide, "the format cannot hold these blocks");

StoredPose stored_pose(const Pose& pose) { return {pose.rotation, pose.translation}; }

StoredVector stored_point(const Vec3& vector) { return {vector.x, vector.y, vector.z}; }

StoredTwist stored_twist(const Twist& twist) {
  return {{twist.shift.x, twist.shift.y, twist.shift.z},
          {twist.turn.x, twist.turn.y, twist.turn.z}};
}

StoredCamera stored_camera(const Camera& camera) {
  const Distortion& lens = camera.distortion;
  return {camera.fx, camera.fy, camera.cx, camera.cy, camera.width, camera.height,
          lens.k1,   lens.k2,   lens.p1,   lens.p2,   lens.k3};
}

// These three are lambdas, so that they are inlined into the loops over voxels and pixels.
constexpr auto kStoreVoxel = [](Voxel voxel) {
  return StoredVoxel{static_cast<std::uint16_t>(voxel_weight(voxel)),
                     static_cast<std::int16_t>(voxel_distance(voxel))};
};
constexpr auto kStoreVoxelColor = [](PackedColor color) {
  const auto byte = [&](int index) { return static_cast<std::uint8_t>(color >> 8 * index); };
  return StoredVoxelColor{byte(0), byte(1), byte(2), byte(3)};
};
constexpr auto kStorePixel = [](const Rgb& pixel) {
  return StoredPixel{pixel.r, pixel.g, pixel.b};
};

void write_flag(MapOutput& output, bool flag) { output.write(static_cast<StoredFlag>(flag)); }

void write_count(MapOutput& output, std::size_t count) {
  output.write(static_cast<StoredCount>(count));
}

// Blocks go in the order of their coordinates, since on a GPU their slots are a race.
void write_volume(MapOutput& output, const VolumeContents& volume) {
  std::vector<Block> blocks(volume.blocks.begin() + kFirstSlot, volume.blocks.end());
  std::ranges::sort(blocks, {},
                    [](const Block& block) { return std::tuple(block.z, block.y, block.x); });
  const bool has_color = !volume.packed_colors.empty();
  write_flag(output, has_color);
  write_count(output, blocks.size());
  for (const Block& block : blocks) {
    output.write(StoredBlock{block.x, block.y, block.z});
    const std::size_t first = std::size_t{kStoredBlockVoxels} * block.slot;
    output.write_array<StoredVoxel>(std::span(&volume.voxels[first], kStoredBlockVoxels),
                                    kStoreVoxel);
    if (!has_color) continue;
    output.write_array<StoredVoxelColor>(
        std::span(&volume.packed_colors[first], kStoredBlockVoxels), kStoreVoxelColor);
  }
}

void write_keyframe(MapOutput& output, const Keyframe& keyframe) {
  const Snapshot& view = keyframe.view;
  output.write(stored_pose(keyframe.world_from_camera));
  output.write(StoredView{stored_twist(keyframe.color_motion.delay),
                          stored_twist(keyframe.color_motion.readout), keyframe.range,
                          stored_camera(view.camera), view.units_per_metre});
  output.write_array<StoredDepth>(std::span(view.depth.data(), view.depth.size()), std::identity{});
  write_flag(output, view.has_color());
  output.write_array<StoredPixel>(std::span(view.color.data(), view.color.size()), kStorePixel);

  const Landmarks& landmarks = keyframe.landmarks;
  write_count(output, landmarks.points.size());
  output.write_array<StoredVector>(std::span(landmarks.points), stored_point);
  output.write_array<StoredDescriptor>(std::span(landmarks.descriptors), std::identity{});
}

void write_edges(MapOutput& output, std::span<const PoseEdge> edges) {
  write_count(output, edges.size());
  for (const PoseEdge& edge : edges) {
    output.write(
        StoredEdge{edge.first, edge.second, stored_pose(edge.first_from_second), edge.weight});
  }
}

void write_free_space(MapOutput& output, const FreeSpaceContents& space) {
  output.write(space.cell_size);
  write_count(output, space.first_cells.size());
  for (const auto& [key, first] : space.first_cells) {
    output.write(version2::StoredChunk{key[2], key[1], key[0]});
    output.write_array<std::int8_t>(std::span(&space.cells[first], kChunkCells), std::identity{});
  }
}

void write_section(MapOutput& output, const version2::Tag& tag,
                   const std::function<void(MapOutput&)>& write_payload) {
  MapOutput counter;
  write_payload(counter);
  output.write(tag);
  output.write(counter.position());
  write_payload(output);
}

void write_map(MapOutput& output, const SavedMap& map, std::uint64_t file_size) {
  const KeyframeGraph& graph = map.keyframe_map.graph;
  output.write(kMapMagic);
  output.write(version2::kVersion);
  output.write(file_size);
  write_section(output, version2::kSettingsTag, [&](MapOutput& payload) {
    payload.write(StoredSettings{map.voxel_size, map.truncation});
    write_flag(payload, map.last_pose.has_value());
    if (map.last_pose) payload.write(stored_pose(*map.last_pose));
  });
  write_section(output, version2::kBlocksTag,
                [&](MapOutput& payload) { write_volume(payload, map.volume); });
  write_section(output, version2::kKeyframesTag, [&](MapOutput& payload) {
    write_flag(payload, map.keyframe_map.covers_volume);
    payload.write(StoredKeyframeIndex{map.keyframe_map.current});
    write_count(payload, graph.keyframes.size());
    for (const Keyframe& keyframe : graph.keyframes) write_keyframe(payload, keyframe);
  });
  write_section(output, version2::kLinksTag, [&](MapOutput& payload) {
    write_edges(payload, graph.odometry_edges);
    write_edges(payload, graph.loop_edges);
  });
  if (map.free_space.cell_size > 0) {
    write_section(output, version2::kFreeSpaceTag,
                  [&](MapOutput& payload) { write_free_space(payload, map.free_space); });
  }
  output.write(output.checksum());
}

}  // namespace
}  // namespace detail

void save_map(const std::filesystem::path& path, Slam& slam) {
  const detail::SavedMap map = detail::SavedMap::of(slam);
  detail::MapOutput counter;
  detail::write_map(counter, map, 0);
  detail::OutputFile file(path);
  detail::MapOutput output(file);
  detail::write_map(output, map, counter.position());
  file.commit();
}

}  // namespace saccade

// The reader of version 1 maps. It sets each field of a SavedMap by name, so a field that is added
// in memory keeps its default.
#include "io/maps/map_version1.hpp"

#include <functional>

#include "io/maps/map_stream.hpp"
#include "slam/saved_map.hpp"

namespace saccade::detail::version1 {
namespace {

static_assert(kBlockSide == kStoredBlockSide, "read_volume() must regroup the stored voxels");

Pose loaded_pose(const StoredPose& pose) {
  return {.rotation = pose.rotation, .translation = pose.translation};
}

Vec3 loaded_point(const StoredVector& vector) {
  return {.x = vector.x, .y = vector.y, .z = vector.z};
}

Twist loaded_twist(const StoredTwist& twist) {
  const auto& [linear, angular] = twist;
  return {.shift = point(linear.x, linear.y, linear.z),
          .turn = point(angular.x, angular.y, angular.z)};
}

Camera loaded_camera(const StoredCamera& camera) {
  return {.fx = camera.fx,
          .fy = camera.fy,
          .cx = camera.cx,
          .cy = camera.cy,
          .width = camera.width,
          .height = camera.height,
          .distortion = {
              .k1 = camera.k1, .k2 = camera.k2, .p1 = camera.p1, .p2 = camera.p2, .k3 = camera.k3}};
}

// These three are lambdas, so that they are inlined into the loops over voxels and pixels.
constexpr auto kLoadVoxel = [](StoredVoxel voxel) {
  return make_voxel(voxel.distance, voxel.weight);
};
constexpr auto kLoadVoxelColor = [](StoredVoxelColor color) {
  return PackedColor{color.red} | PackedColor{color.green} << 8 | PackedColor{color.blue} << 16 |
         PackedColor{color.weight} << 24;
};
constexpr auto kLoadPixel = [](StoredPixel pixel) {
  return Rgb{.r = pixel.red, .g = pixel.green, .b = pixel.blue};
};

bool read_flag(MapInput& input) { return input.read<StoredFlag>() != 0; }

/// Reads the length of a list whose elements take at least `bytes_each`.
std::size_t read_count(MapInput& input, std::size_t bytes_each) {
  const auto count = input.read<StoredCount>();
  input.expect_room(count, bytes_each);
  return count;
}

VolumeContents read_volume(MapInput& input) {
  const bool has_color = read_flag(input);
  const std::size_t voxel_bytes = sizeof(StoredVoxel) + (has_color ? sizeof(StoredVoxelColor) : 0);
  const std::size_t slots = kFirstSlot + read_count(input, kStoredBlockVoxels * voxel_bytes);
  VolumeContents volume;
  volume.blocks.resize(slots);
  volume.voxels.resize(slots * kStoredBlockVoxels);
  volume.packed_colors.resize(has_color ? volume.voxels.size() : 0);
  for (std::size_t slot = kFirstSlot; slot < slots; ++slot) {
    const auto block = input.read<StoredBlock>();
    volume.blocks[slot] = {
        .x = block.x, .y = block.y, .z = block.z, .slot = static_cast<int>(slot)};
    const std::size_t first = slot * kStoredBlockVoxels;
    input.read_array<StoredVoxel>(std::span(&volume.voxels[first], kStoredBlockVoxels), kLoadVoxel);
    if (!has_color) continue;
    input.read_array<StoredVoxelColor>(std::span(&volume.packed_colors[first], kStoredBlockVoxels),
                                       kLoadVoxelColor);
  }
  return volume;
}

template <class Stored, class Pixel, class Convert>
void read_image(MapInput& input, const StoredCamera& camera, Image<Pixel>& image,
                const Convert& convert) {
  if (camera.width < 0 || camera.height < 0) input.refuse("a keyframe has no size");
  input.expect_room(std::uint64_t{1} * camera.width * camera.height, sizeof(Stored));
  image = {camera.width, camera.height};
  input.read_array<Stored>(std::span(image.data(), image.size()), convert);
}

Keyframe read_keyframe(MapInput& input) {
  Keyframe keyframe;
  keyframe.world_from_camera = loaded_pose(input.read<StoredPose>());
  const auto view = input.read<StoredView>();
  keyframe.color_motion.delay = loaded_twist(view.color_delay);
  keyframe.color_motion.readout = loaded_twist(view.color_readout);
  keyframe.range = view.median_depth;
  keyframe.view.camera = loaded_camera(view.camera);
  keyframe.view.units_per_metre = view.units_per_metre;
  read_image<StoredDepth>(input, view.camera, keyframe.view.depth, std::identity{});
  if (read_flag(input))
    read_image<StoredPixel>(input, view.camera, keyframe.view.color, kLoadPixel);

  Landmarks& landmarks = keyframe.landmarks;
  landmarks.points.resize(read_count(input, sizeof(StoredVector) + sizeof(StoredDescriptor)));
  landmarks.descriptors.resize(landmarks.points.size());
  input.read_array<StoredVector>(std::span(landmarks.points), loaded_point);
  input.read_array<StoredDescriptor>(std::span(landmarks.descriptors), std::identity{});
  return keyframe;
}

PoseEdge read_edge(MapInput& input) {
  const auto edge = input.read<StoredEdge>();
  return {.first = edge.first,
          .second = edge.second,
          .first_from_second = loaded_pose(edge.first_from_second),
          .weight = edge.weight};
}

/// Reads a list of keyframes or edges, each of which holds at least a pose.
template <class Element>
std::vector<Element> read_list(MapInput& input, Element (*read_element)(MapInput&)) {
  std::vector<Element> elements(read_count(input, sizeof(StoredPose)));
  for (Element& element : elements) element = read_element(input);
  return elements;
}

}  // namespace

void read_settings(MapInput& input, SavedMap& map) {
  const auto settings = input.read<StoredSettings>();
  map.voxel_size = settings.voxel_size;
  map.truncation = settings.truncation;
  if (read_flag(input)) map.last_pose = loaded_pose(input.read<StoredPose>());
}

void read_blocks(MapInput& input, SavedMap& map) { map.volume = read_volume(input); }

void read_keyframes(MapInput& input, SavedMap& map) {
  map.keyframe_map.covers_volume = read_flag(input);
  map.keyframe_map.current = input.read<StoredKeyframeIndex>();
  map.keyframe_map.graph.keyframes = read_list(input, read_keyframe);
}

void read_links(MapInput& input, SavedMap& map) {
  map.keyframe_map.graph.odometry_edges = read_list(input, read_edge);
  map.keyframe_map.graph.loop_edges = read_list(input, read_edge);
}

SavedMap read_map(MapInput& input) {
  SavedMap map;
  read_settings(input, map);
  read_blocks(input, map);
  read_keyframes(input, map);
  read_links(input, map);
  input.verify_checksum();
  return map;
}

}  // namespace saccade::detail::version1

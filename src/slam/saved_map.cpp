#include "slam/saved_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/checks.hpp"
#include "saccade/error.hpp"

namespace saccade::detail {
namespace {

void require(bool holds, const char* message) {
  if (!holds) throw InvalidArgument(message);
}

bool is_positive(double value) { return std::isnormal(value) && value > 0; }

// In blocks: the bound on each coordinate of a block or a camera.
constexpr int kMaxBlockCoordinate = 1 << 30;

void check_position(const Pose& pose, const char* name, float voxel_size) {
  const auto [x, y, z] = checked_pose(pose, name).translation;
  require(std::max({std::abs(x), std::abs(y), std::abs(z)}) / (kBlockSide * voxel_size) <
              kMaxBlockCoordinate,
          "a camera is too far from the origin");
}

template <class Vector>
bool is_finite_vector(const Vector& vector) {
  return std::isfinite(vector.x + vector.y + vector.z);
}

void check_blocks(std::span<const Block> blocks) {
  for (const Block& block : blocks) {
    const auto [least, most] = std::minmax({block.x, block.y, block.z});
    require(least > -kMaxBlockCoordinate && most < kMaxBlockCoordinate,
            "a block is too far from the origin");
  }
  const auto out_of_order = [](const Block& a, const Block& b) {
    return std::tie(a.z, a.y, a.x) >= std::tie(b.z, b.y, b.x);
  };
  require(std::adjacent_find(blocks.begin(), blocks.end(), out_of_order) == blocks.end(),
          "its blocks are out of order");
}

void check_free_space(const FreeSpaceContents& space) {
  if (space.cell_size == 0 && space.first_cells.empty()) return;
  require(std::isfinite(space.cell_size) && space.cell_size >= free_cell_size(0),
          "its free space has no cell size");
  for (const auto& [key, first] : space.first_cells) {
    const auto [least, most] = std::ranges::minmax(key);
    require(least > -kMaxBlockCoordinate && most < kMaxBlockCoordinate,
            "its free space is too far from the origin");
  }
}

void check_graph(const KeyframeGraph& graph, float voxel_size) {
  for (const Keyframe& keyframe : graph.keyframes) {
    check_position(keyframe.world_from_camera, "a keyframe's pose", voxel_size);
    for (const Twist& motion : {keyframe.color_motion.delay, keyframe.color_motion.readout}) {
      require(is_finite_vector(motion.shift) && is_finite_vector(motion.turn),
              "a keyframe's motion is not finite");
    }
    require(std::ranges::all_of(keyframe.landmarks.points, is_finite_vector<Vec3>),
            "a landmark is not finite");
    check_camera(keyframe.view.camera);
    require(is_positive(keyframe.range) && is_positive(keyframe.view.units_per_metre),
            "a keyframe has no scale");
  }
  for (const auto* edges : {&graph.odometry_edges, &graph.loop_edges}) {
    for (const PoseEdge& edge : *edges) {
      checked_pose(edge.first_from_second, "a link");
      require(0 <= edge.first && edge.first < edge.second && edge.second < graph.size() &&
                  is_positive(edge.weight),
              "a link joins no keyframes");
    }
  }
  require(
      graph.size() == 0 || std::ranges::max(graph.hops_from(0, false)) < KeyframeGraph::kUnreached,
      "its keyframes are not all linked");
}

}  // namespace

void SavedMap::check() const {
  check_volume_options({.voxel_size = voxel_size, .truncation = truncation});
  if (last_pose) check_position(*last_pose, "the last pose", voxel_size);
  check_blocks(std::span(volume.blocks).subspan(kFirstSlot));
  check_free_space(free_space);
  check_graph(keyframe_map.graph, voxel_size);
  require(keyframe_map.graph.size() == 0 ? keyframe_map.current == -1
                                         : last_pose && keyframe_map.current >= 0 &&
                                               keyframe_map.current < keyframe_map.graph.size(),
          "the camera is at no keyframe");
}

}  // namespace saccade::detail

#include "slam/saved_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "core/checks.hpp"
#include "saccade/error.hpp"

namespace saccade::detail {
namespace {

void require(bool holds, const char* flaw) {
  if (!holds) throw InvalidArgument(flaw);
}

bool is_positive(double value) { return std::isnormal(value) && value > 0; }

void check_blocks(std::span<const Block> blocks) {
  constexpr int kFarthest = 1 << 30;
  for (const Block& block : blocks) {
    const auto [least, most] = std::minmax({block.x, block.y, block.z});
    require(least > -kFarthest && most < kFarthest, "a block is too far from the origin");
  }
  const auto out_of_order = [](const Block& a, const Block& b) {
    return std::tie(a.z, a.y, a.x) >= std::tie(b.z, b.y, b.x);
  };
  require(std::adjacent_find(blocks.begin(), blocks.end(), out_of_order) == blocks.end(),
          "its blocks are out of order");
}

void check_graph(const KeyframeGraph& graph) {
  for (const Keyframe& keyframe : graph.keyframes) {
    checked_pose(keyframe.world_from_camera, "a keyframe's pose");
    check_camera(keyframe.view.camera);
    require(is_positive(keyframe.range) && is_positive(keyframe.view.units_per_metre),
            "a keyframe has no scale");
  }
  for (const auto* links : {&graph.steps, &graph.loops}) {
    for (const Link& link : *links) {
      checked_pose(link.first_from_second, "a link");
      require(0 <= link.first && link.first < link.second && link.second < graph.size() &&
                  is_positive(link.weight),
              "a link joins no keyframes");
    }
  }
  require(
      graph.size() == 0 || std::ranges::max(graph.links_from(0, false)) < KeyframeGraph::kUnreached,
      "its keyframes are not all linked");
}

}  // namespace

void SavedMap::check() const {
  check_volume_options({.voxel_size = voxel_size, .truncation = truncation});
  if (last_pose) checked_pose(*last_pose, "the last pose");
  check_blocks(std::span(volume.blocks).subspan(kFirstSlot));
  check_graph(atlas.graph);
  require(atlas.graph.size() == 0
              ? atlas.current == -1
              : last_pose && atlas.current >= 0 && atlas.current < atlas.graph.size(),
          "the camera is at no keyframe");
}

}  // namespace saccade::detail

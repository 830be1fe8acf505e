// Finds what moves in a map's first frames, when no space is known to be free yet: things in the
// foreground that move against the background.
#pragma once

#include <optional>
#include <vector>

#include "slam/map/keyframe.hpp"
#include "volume/cell_regions.hpp"

namespace saccade::detail {

/// Give find() each frame, from a map's first.
class StartCheck {
 public:
  /// Returns 1 for each of the frame's cells that moves, or nothing if none does. After the first
  /// few frames, or once it has found something, it does nothing.
  std::vector<uchar> find(ThreadPool& threads, const DepthCells& cells);

  /// Takes what find() has just returned out of the first frame's view.
  void erase_from_first(const DepthCells& cells, std::span<const uchar> moving,
                        Snapshot& view) const;

 private:
  int frames_ = 0;
  std::optional<CoarseView> first_background_;
  std::optional<CoarseView> first_foreground_;
  std::vector<CellRun> first_things_;
  Pose first_from_latest_;
};

}  // namespace saccade::detail

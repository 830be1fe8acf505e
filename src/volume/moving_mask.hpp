// Finds what moves, with no network: a surface that has come into space that was seen to be free,
// and all that hangs together with it.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "volume/cell_regions.hpp"
#include "volume/free_space.hpp"

namespace saccade::detail {

/// For each frame, call set() on cells(), then look_up() and find(), and then the others.
class MovingMask {
 public:
  explicit MovingMask(const std::shared_ptr<DeviceContext>& context)
      : context_(context), cells_(context) {}

  [[nodiscard]] DepthCells& cells() { return cells_; }

  /// Each is empty, or has 1 for some of the cells.
  struct Clues {
    std::span<const uchar> moving;    ///< These are known to move.
    std::span<const uchar> suspects;  ///< Something moves there about this time.
  };

  /// `world_from_camera` may be a few centimetres off. Without it, what moved in the last frame is
  /// only followed.
  void look_up(FreeSpace& space, const std::optional<Pose>& world_from_camera);
  void find(const Clues& clues);
  void clear();

  /// It is 1 for each cell that moves, and empty if none does.
  [[nodiscard]] std::span<const uchar> moving() const { return moving_; }
  /// The frame with holes where things move. It lasts until the next call.
  [[nodiscard]] DepthView still_depth();
  /// It is 255 where things move, at the frame's size.
  [[nodiscard]] Image<std::uint8_t> image(int width, int height) const;

 private:
  struct Votes;

  /// Marks the regions that are off the map's surface, and mostly in free space.
  void mark_intruders();
  /// Marks all of each convex part of which enough is marked, moved a frame ago, or is suspect.
  void mark_parts(std::span<const uchar> suspects);
  /// Marks what has moving things close on both sides, such as an arm before a body. Left alone, it
  /// would be fused, drag the camera along, and so go on looking still.
  void mark_enclosed_parts();
  void count_votes(const CellRun& run, std::span<const uchar> suspects, Votes& total) const;

  std::shared_ptr<DeviceContext> context_;
  DepthCells cells_;
  bool has_pose_ = false;
  std::vector<PlaceClass> classes_;
  std::vector<CellRun> parts_;
  std::vector<uchar> is_foreground_;
  // A cell that moves has the frames for which it is followed without new evidence, and others 0.
  // Either is empty if it would be all 0.
  std::vector<uchar> lives_;
  std::vector<uchar> last_lives_;
  std::vector<float> last_metres_;
  std::vector<uchar> moving_;
  std::vector<uchar> last_moving_;
  std::shared_ptr<void> still_;
  std::size_t still_bytes_ = 0;
};

}  // namespace saccade::detail

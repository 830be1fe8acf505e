// The coarse grid beside the TSDF's fine band, which tells free from occupied from unseen. It is on
// the host for every back end: a frame touches about 100,000 cells, and its readers are there too.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "rgbd/depth_cells.hpp"
#include "saccade/distance_field.hpp"

namespace saccade::detail {

/// A cell is 0 until it is seen. Readings in it raise it, and rays through it lower it.
using CellEvidence = std::int8_t;
/// A reading adds the first, up to the second. A ray takes the third away, so an obstacle that only
/// some views hit stays, and one that has left goes within twelve frames.
inline constexpr int kHitEvidence = 4;
inline constexpr int kOccupiedEvidence = 24;
inline constexpr int kMissEvidence = 2;
/// Further readings add 1, up to this. What has been there for so long is taken to be still.
inline constexpr int kSettledEvidence = 44;
/// A reading in a surely free cell gives it this, and each further one takes 1 away. Until it is
/// down to kSettledEvidence, what is there may be passing through, though it is an obstacle.
inline constexpr int kNewlyOccupiedEvidence = kSettledEvidence + 25;
/// A free cell counts down to this, and with the next ray drops to the least.
inline constexpr int kUnsureFreeEvidence = -2;
/// Each frame in which a moving thing is in the cell adds 1, so what stands still settles too.
inline constexpr int kLeastFreeEvidence = -22;

inline bool is_surely_free(CellEvidence cell) { return cell < kUnsureFreeEvidence; }
inline bool is_newly_occupied(CellEvidence cell) { return cell > kSettledEvidence; }

/// What is known of a reading's place, and of the places a margin before and behind it.
enum class PlaceClass : std::int8_t {
  free = -1,  ///< All three lately were.
  unknown,
  near_surface,  ///< One is occupied.
  settled,       ///< Its own has long been.
};

inline constexpr int kChunkSide = 16;
inline constexpr int kChunkCells = kChunkSide * kChunkSide * kChunkSide;
/// A cell's index is an int.
inline constexpr std::size_t kMaxFreeCells = std::size_t{1} << 30U;
/// A chunk's z, y and x. It spans the cells from kChunkSide times that, x fastest.
using ChunkKey = std::array<int, 3>;

struct FreeSpaceContents {
  float cell_size = 0;  ///< It is in metres, and 0 if there is no grid.
  std::map<ChunkKey, int> first_cells;
  /// The first chunk belongs to no key, and stays unseen.
  std::vector<CellEvidence> cells = std::vector<CellEvidence>(kChunkCells);
};

/// The side of the cells for a camera that sees that far, in metres.
float free_cell_size(float max_depth);

class FreeSpace {
 public:
  FreeSpace(ThreadPool& threads, FreeSpaceContents contents, float max_depth,
            std::size_t memory_budget);

  [[nodiscard]] float cell_size() const { return contents_.cell_size; }
  [[nodiscard]] const FreeSpaceContents& contents() const { return contents_; }
  [[nodiscard]] std::size_t memory_used() const { return contents_.cells.size() - kChunkCells; }

  /// Whether some space had no room, and so stays unseen.
  [[nodiscard]] bool is_full() const { return is_full_; }

  /// Takes a frame, which the next call of this or of catch_up() adds. The work can so be done
  /// while a GPU tracks the next. `moving` is empty, or not 0 for the cells that show a moving
  /// thing.
  void put_off(const DepthCells& frame, const Pose& world_from_camera,
               std::span<const uchar> moving);
  void catch_up();
  /// A copy that has caught up, so that looking at a map does not change how it is tracked.
  [[nodiscard]] FreeSpace caught_up() const;

  /// Gives the class of each of the frame's cells.
  void classify(const DepthCells& frame, const Pose& world_from_camera,
                std::span<PlaceClass> classes);

  /// Bit x + 2 y + 4 z is set if all of that eighth of a cube in the world is surely free. None is
  /// if the cube is far from the last view, or has much else.
  [[nodiscard]] int clear_octants(const std::array<double, 3>& low, double side) const;

  /// Without a box, it covers all that has been seen. Throws LimitExceeded for too many cells.
  [[nodiscard]] OccupancyGrid to_grid(const std::optional<Box>& box) const;

  /// The chunks around a view, in a dense table. Its frame is in cells, from the first one's
  /// corner.
  struct Window {
    ChunkKey corner{};
    std::array<int, 3> size{};   ///< It counts chunks along x, y and z.
    Rigid window_from_camera{};  ///< It takes metres, so its rotation is scaled.
    std::vector<int> first_cells;
  };

 private:
  void open_window(const DepthCells& frame, const Pose& world_from_camera);
  /// Lists the window's chunks in which the frame may show anything, and adds those that are new.
  void find_visible_chunks(const DepthCells& frame);

  ThreadPool* threads_;
  FreeSpaceContents contents_;
  float max_depth_;
  std::size_t memory_budget_;
  bool is_full_ = false;
  bool is_behind_ = false;
  std::optional<DepthCells> frame_;
  Pose world_from_frame_;
  std::vector<uchar> moving_;
  Window window_;
  std::vector<int> visible_;
  std::vector<float> pinhole_depths_;
  std::vector<int> hits_;
  std::vector<CellEvidence> after_hits_;
};

}  // namespace saccade::detail

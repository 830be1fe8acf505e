// ORB's workspace and tasks on the CPU.
#pragma once

#include <array>

#include "features/orb/cpu_steps.hpp"
#include "features/orb/layout.hpp"
#include "imgproc/views.hpp"
#include "runtime/cpu/thread_pool.hpp"

namespace saccade::detail {

/// Call build_pyramid(), and then detect() or describe() on its images.
class CpuOrb {
 public:
  CpuOrb(ThreadPool& pool, const OrbOptions& options);

  /// Builds the levels of one image or more. `masks` may be empty.
  void build_pyramid(std::span<const GreyView> images, std::span<const GreyView> masks = {});
  /// Image n's features start at row n * max_features, and there are counts[n] of them.
  void detect(std::span<Keypoint> keypoints, std::span<uchar> descriptors, std::span<int> counts);
  void describe(std::span<const OrbPatchPose> poses, std::span<uchar> descriptors);

  [[nodiscard]] const OrbLayout& layout() const { return layout_; }

 private:
  /// A run of a level's rows, or of its chosen corners.
  struct Run {
    int level, first, end;
  };
  struct Band {
    std::vector<uchar> scratch;
    std::vector<OrbCorner> corners;
  };
  struct Search {
    std::array<int, kFastScores> scores;  ///< A histogram, which the bands fill together.
    int first_band, end_band;
    std::vector<OrbCorner> chosen;
    int first_row;  ///< The level's first row in the result.
  };

  void add_runs(int level, int first, int end, int length);
  void import_rows(const Run& rows, const GreyView& image, const GreyView* mask);
  void resize_level_rows(const Run& rows);
  void find_corners(const Run& rows, Band& band);
  std::span<Band> bands_of(int level);
  void fill_quadrants(int index);
  /// Keeps the band's corners that are preselected, each with its final rank.
  void rank_corners(int index, Band& band);
  void choose_corners(int index);
  void describe_corners(const Run& run, std::span<Keypoint> keypoints,
                        std::span<uchar> descriptors);
  [[nodiscard]] int min_fast_score(int level);

  ThreadPool& pool_;
  OrbLayout layout_;
  CpuPattern pattern_;
  std::vector<OrbImage> images_;
  std::vector<uchar> pyramid_;
  std::vector<int> quadrants_;
  std::vector<Run> runs_;
  std::vector<Band> bands_;
  std::vector<Search> searches_;
};

}  // namespace saccade::detail

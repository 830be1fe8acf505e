// SURF's workspace and tasks on the CPU.
#pragma once

#include "features/surf/layout.hpp"
#include "runtime/cpu/thread_pool.hpp"

namespace saccade::detail {

/// Call load(), and then find() or describe() on its image.
class CpuSurf {
 public:
  CpuSurf(ThreadPool& pool, const SurfOptions& options) : pool_(pool), layout_(options) {}

  /// Builds the integral images of the image and its mask, and the image's stacks.
  void load(const GreyView& image, const GreyView* mask = nullptr);
  /// Returns the keypoints that are kept, strongest first, with no angles yet. They are valid until
  /// the next call.
  std::span<const Keypoint> find();
  /// Sets each keypoint's angle and descriptor, except for those in `skipped`, which is sorted.
  void describe(std::span<Keypoint> keypoints, std::span<float> descriptors,
                std::span<const int> skipped = {});

  [[nodiscard]] const SurfLayout& layout() const { return layout_; }

 private:
  void integrate(const GreyView& view, bool is_mask);
  void search_octave(int octave);

  ThreadPool& pool_;
  SurfLayout layout_;
  std::vector<uint> integral_;
  std::vector<uint> stacks_;
  std::vector<uint> deinterleaved_;
  std::vector<SurfTile> tiles_;
  std::vector<std::vector<Keypoint>> found_by_tile_;
  std::vector<Keypoint> found_;
  std::vector<int> order_;
};

}  // namespace saccade::detail

// What KFusion's users get from a run besides the trajectory and the mesh: the per-frame log, the
// three renders, the dense dump, and frames that follow the clock.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <optional>

#include "common/files.hpp"
#include "common/timing.hpp"
#include "saccade/sequence.hpp"
#include "saccade/slam.hpp"
#include "saccade/video.hpp"

namespace saccade::cli {

struct ExtrasRequest {
  std::optional<std::filesystem::path> log;
  std::optional<std::filesystem::path> dump;
  std::array<int, 3> dump_resolution{};
  std::optional<std::filesystem::path> renders;  ///< A folder.
  std::optional<std::filesystem::path> video;
  bool time_renders = false;  ///< Make them for the log, even if nothing keeps them.
  std::optional<Pose> viewpoint;
  std::optional<Vec3> light;
  float frames_per_second = 0;  ///< 0 takes every frame, as fast as it can.
};

/// The model, the depth and the tracking outcome side by side, each at the depth's size.
Image<Rgb> join_renders(const Image<Rgb>& model, const Image<Rgb>& depth,
                        const Image<Rgb>& tracking);

/// Call wait_for_turn() once each frame has been read, add() once it has been processed, and
/// finish() at the end.
class Extras {
 public:
  /// Opens its files at once, so that a bad path stops a run before it starts. `slam` must have
  /// been made with `options`.
  Extras(ExtrasRequest request, Slam& slam, const SlamOptions& options, const Camera& camera);

  /// Waits for the next frame's turn, or returns false if the clock has passed it.
  bool wait_for_turn();
  void add(const SequenceFrame& frame, const SlamResult& outcome);
  /// Gives the files their names.
  void finish();

 private:
  /// Returns the milliseconds that making them took, without writing them.
  double render(const SequenceFrame& frame);
  void log(const SlamResult& outcome, double rendering);

  ExtrasRequest request_;
  Slam& slam_;
  SlamOptions options_;
  std::optional<PendingFile> log_;
  std::optional<PendingFile> dump_;
  std::optional<VideoWriter> video_;

  // Times are in milliseconds.
  std::optional<double> first_offered_at_;
  std::size_t offered_ = 0;
  std::size_t added_ = 0;
  double waiting_since_ = now_in_milliseconds();
  double acquisition_ = 0;
  Pose last_pose_;
  Image<Rgb> model_;  // A video shows it until the rendering rate brings the next.
};

}  // namespace saccade::cli

#include "tracking/request.hpp"

#include "imgproc/conversions.hpp"

namespace saccade::detail {
namespace {

// Halves VGA and 848x480, and quarters 1280x720. Four times the pixels gain about 2% in accuracy:
// the errors that remain are the sensor's systematic ones.
constexpr int kMostTrackedPixels = 128 * 1024;

// Coarse levels are lenient, to catch fast motion; the finest is strict, to leave out edges and
// noisy patches. The fields are described at Level.
constexpr std::array<Level, kLevels> kLevelSettings{{
    {.max_spread = 0.05F,
     .max_gap = 0.02F,
     .least_cosine = 0.92F,
     .huber_width = 0.004F,
     .small_step = 2e-4F,
     .most_iterations = 4},
    {.max_spread = 0.1F,
     .max_gap = 0.08F,
     .least_cosine = 0.5F,
     .huber_width = 0.01F,
     .small_step = 5e-4F,
     .most_iterations = 5},
    {.max_spread = 0.2F,
     .max_gap = 0.15F,
     .least_cosine = 0.5F,
     .huber_width = 0.03F,
     .small_step = 1e-3F,
     .most_iterations = 10},
}};

int shrink_ratio(const Camera& camera) {
  int ratio = 1;
  while (pixel_count(shrunk(camera, ratio)) > kMostTrackedPixels) ratio *= 2;
  return ratio;
}

}  // namespace

Camera tracking_camera(const Camera& camera) { return shrunk(camera, shrink_ratio(camera)); }

TrackRequest make_track_request(const DepthView& depth, const Camera& camera,
                                const TrackerOptions& options, const Camera& model_camera,
                                const Pose& model_from_guess) {
  TrackRequest request{
      .guess = to_rigid(model_from_guess),
      .model_camera = to_pinhole(model_camera),
      .depth = format_of(depth, options.min_depth, options.max_depth),
      .frame_width = camera.width,
      .ratio = shrink_ratio(camera),
  };
  int offset = 0;
  for (int level = 0; level < kLevels; ++level) {
    request.levels[level] = kLevelSettings[level];
    request.levels[level].camera = to_pinhole(shrunk(camera, request.ratio << level));
    request.levels[level].offset = offset;
    offset += pixel_count(request.levels[level].camera);
  }
  return request;
}

int most_passes() {
  int passes = 2;  // The review and the audit.
  for (const Level& level : kLevelSettings) passes += level.most_iterations;
  return passes;
}

int pyramid_size(const TrackRequest& request) {
  const Level& last = request.levels[kCoarsestLevel];
  return last.offset + pixel_count(last.camera);
}

}  // namespace saccade::detail

#include "io/recordings/open_recording.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "platform/file.hpp"

namespace saccade::detail {
namespace {

/// As a share of the image's side. Real sensors stay within 0.04; a 640x480 camera is 0.12 off on
/// 848x480 or 512x424 frames.
constexpr float kMaxPrincipalPointOffset = 0.08F;

bool is_off_centre(float coordinate, int side) {
  const auto length = static_cast<float>(side);
  return std::abs(coordinate - (length - 1) / 2) > kMaxPrincipalPointOffset * length + 0.5F;
}

/// Whether the frames' numbers span as many as there are poses, though some frames are gone.
bool has_gaps(const std::vector<FrameFile>& frames, std::size_t poses) {
  return poses > frames.size() &&
         frames.back().timestamp - frames.front().timestamp + 1 == static_cast<double>(poses);
}

Trajectory stamp_by_position(const Trajectory& poses, const std::vector<FrameFile>& frames) {
  const bool by_number = has_gaps(frames, poses.size());
  Trajectory stamped;
  for (std::size_t i = 0; i < poses.size(); ++i) {
    // With a pose for every frame, the order settles it, whatever the file counts from.
    const double place =
        poses.size() == frames.size() ? static_cast<double>(i) : poses[i].timestamp;
    const Pose& pose = poses[i].world_from_camera;
    if (by_number) {
      stamped.push_back({frames.front().timestamp + place, pose});
    } else if (place < static_cast<double>(frames.size())) {
      stamped.push_back({frames[static_cast<std::size_t>(place)].timestamp, pose});
    }
  }
  return stamped;
}

}  // namespace

Trajectory OpenRecording::adapt(PoseTable table) const {
  if (table.y_up) {
    // The pose becomes S T S, where the diagonal S takes those cameras' axes to ours.
    const std::array<double, 3> sign{camera.fx < 0 ? -1.0 : 1.0, camera.fy < 0 ? 1.0 : -1.0, 1};
    for (auto& [timestamp, pose] : table.poses) {
      for (std::size_t i = 0; i < 9; ++i) {
        pose.rotation[i] *= sign[i / 3] * sign[i % 3];
      }
      for (std::size_t i = 0; i < 3; ++i) {
        pose.translation[i] *= sign[i];
      }
    }
  }
  return table.by_position && !whole.frames.empty() ? stamp_by_position(table.poses, whole.frames)
                                                    : std::move(table.poses);
}

void OpenRecording::choose_camera(const std::filesystem::path& recording,
                                  const std::filesystem::path& frame, FrameSize size) {
  const std::optional<ImpliedCamera> implied =
      options.camera ? ImpliedCamera{*options.camera} : whole.read_camera(size);
  if (!implied) {
    throw file_error<InvalidArgument>(
        recording, "nothing here tells the camera; give --camera fx,fy,cx,cy{}",
        is_folder(recording) ? ", or put its 3x3 matrix in camera-intrinsics.txt" : "");
  }
  if (!implied->warning.empty()) {
    whole.warnings.push_back(implied->warning);
  }
  camera = implied->camera;
  if (size_of(camera) != FrameSize{} && size_of(camera) != size) {
    throw file_error(frame,
                     "the frame is {}x{}, but the camera is for {}x{}; give --camera fx,fy,cx,cy "
                     "for this size",
                     size.width, size.height, camera.width, camera.height);
  }
  if (options.color) camera.distortion = implied->lens_for_color.value_or(camera.distortion);
  camera.distortion = options.distortion.value_or(camera.distortion);
  camera.width = size.width;
  camera.height = size.height;
  filter_ = {options, whole, size};
  if (is_off_centre(camera.cx, camera.width) || is_off_centre(camera.cy, camera.height)) {
    whole.warnings.push_back(
        fmt::format("the principal point ({}, {}) is far off centre for {}x{} frames; check that "
                    "--camera is for this size",
                    camera.cx, camera.cy, camera.width, camera.height));
  }
}

SequenceColor OpenRecording::describe_color(FrameSize size) const {
  return whole.read_color_camera(size).value_or(
      SequenceColor{.camera = resized(camera, size), .registered = true});
}

SequenceFrame OpenRecording::make_frame(const FrameFile& file, const FrameBuffer& depth) const {
  filter_.apply(file, depth.get());
  SequenceFrame frame;
  frame.depth = DepthView({depth.get(), camera.width, camera.height}, whole.depth_scale);
  frame.timestamp = file.timestamp;
  frame.index = file.index;
  frame.path = file.path;
  frame.storage = depth;
  return frame;
}

void add_color(SequenceFrame& frame, Image<Rgb> image, const std::filesystem::path& path,
               const SequenceColor& setting) {
  frame.color_image = std::make_shared<Image<Rgb>>(std::move(image));
  frame.color_path = path;
  const ImageView<Rgb> pixels = frame.color_image->view();
  // Too small for Slam, which would refuse the whole frame.
  if (pixels.width < 2 || pixels.height < 2) return;
  frame.color = {.pixels = pixels,
                 .camera = resized(setting.camera, {pixels.width, pixels.height}),
                 .color_from_depth = setting.color_from_depth,
                 .registered = setting.registered};
}

}  // namespace saccade::detail

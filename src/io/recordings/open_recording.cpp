#include "io/recordings/open_recording.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/association.hpp"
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
bool has_gaps(const std::vector<double>& frames, std::size_t poses) {
  return poses > frames.size() && frames.back() - frames.front() + 1 == static_cast<double>(poses);
}

Trajectory stamp_by_position(const Trajectory& poses, const std::vector<double>& frames) {
  const bool by_number = has_gaps(frames, poses.size());
  Trajectory stamped;
  for (std::size_t i = 0; i < poses.size(); ++i) {
    // With a pose for every frame, the order settles it, whatever the file counts from.
    const double place =
        poses.size() == frames.size() ? static_cast<double>(i) : poses[i].timestamp;
    const Pose& pose = poses[i].world_from_camera;
    if (by_number) {
      stamped.push_back({frames.front() + place, pose});
    } else if (place < static_cast<double>(frames.size())) {
      stamped.push_back({frames[static_cast<std::size_t>(place)], pose});
    }
  }
  return stamped;
}

std::size_t count_paired(const std::vector<double>& frames, const std::vector<double>& poses) {
  return std::ranges::count_if(associate(frames, poses), &std::optional<std::size_t>::has_value);
}

}  // namespace

Trajectory gather(const PoseBatches& batches) {
  Trajectory all;
  for (Trajectory batch; !(batch = batches()).empty();)
    all.insert(all.end(), batch.begin(), batch.end());
  return all;
}

std::vector<double> OpenRecording::timestamps_of(const std::vector<FrameFile>& frames) const {
  std::vector<double> timestamps(frames.size());
  std::ranges::transform(frames, timestamps.begin(),
                         [&](const FrameFile& frame) { return timestamp_of(frame); });
  return timestamps;
}

PoseBatches OpenRecording::odometry() const {
  return [poses = adapt(whole.read_odometry())]() mutable { return std::exchange(poses, {}); };
}

Trajectory OpenRecording::read_poses(const std::filesystem::path& path) const {
  return adapt(read_pose_table(path));
}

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
  if (whole.posed_from_camera != Pose{}) {
    for (auto& [timestamp, pose] : table.poses) pose = pose * whole.posed_from_camera;
  }
  if (table.by_position && !whole.pose_times.empty())
    return stamp_by_position(table.poses, whole.pose_times);
  if (whole.frames.empty() || (!table.by_position && table.frame_numbers.empty()))
    return std::move(table.poses);
  const std::vector<double> frames = timestamps_of(whole.frames);
  if (table.by_position) {
    // It is ICL-NUIM's first frame that has no pose.
    for (StampedPose& pose : table.poses)
      pose.timestamp += table.y_up && table.poses.size() + 1 == frames.size() ? 1 : 0;
    return stamp_by_position(table.poses, frames);
  }
  // Frames that are known by their numbers take their poses by those.
  if (count_paired(frames, table.frame_numbers) >
      count_paired(frames, detail::timestamps_of(table.poses))) {
    for (std::size_t index = 0; index < table.poses.size(); ++index)
      table.poses[index].timestamp = table.frame_numbers[index];
  }
  return std::move(table.poses);
}

void OpenRecording::select_frames(const std::filesystem::path& recording) {
  const FrameRange& range = options.frames;
  const std::size_t end = std::min(range.end, whole.frames.size());
  if (range.first >= end) {
    throw file_error<InvalidArgument>(
        recording, "the range of frames from {} up to {} selects none; the recording has {}",
        range.first, end, whole.frames.size());
  }
  for (std::size_t index = 0; index < whole.frames.size(); ++index)
    whole.frames[index].index = index;
  selected.resize((end - range.first - 1) / range.step + 1);
  for (std::size_t position = 0; position < selected.size(); ++position)
    selected[position] = whole.frames[range.first + position * range.step];
}

void OpenRecording::choose_camera(const std::filesystem::path& recording,
                                  const std::filesystem::path& frame, FrameSize size) {
  const std::optional<ImpliedCamera> implied =
      options.camera ? ImpliedCamera{*options.camera} : whole.read_camera(size);
  if (!implied) {
    throw file_error<InvalidArgument>(recording,
                                      "nothing here tells the camera; give --camera fx,fy,cx,cy{}",
                                      is_folder(recording) && !whole.frames.at(0).path.empty()
                                          ? ", or put its 3x3 matrix in camera-intrinsics.txt"
                                          : "");
  }
  std::ranges::copy(implied->warnings, std::back_inserter(whole.warnings));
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
  set_filter(size);
  if (is_off_centre(camera.cx, camera.width) || is_off_centre(camera.cy, camera.height)) {
    whole.warnings.push_back(
        fmt::format("the principal point ({}, {}) is far off centre for {}x{} frames; check that "
                    "--camera is for this size",
                    camera.cx, camera.cy, camera.width, camera.height));
  }
}

SequenceColor OpenRecording::describe_color(FrameSize size) const {
  return whole.read_color_camera(size).value_or(SequenceColor{
      .camera = resized(camera, size), .registered = have_one_shape(size, size_of(camera))});
}

void OpenRecording::warn_of_color_shape(FrameSize size) {
  if (have_one_shape(size, size_of(camera)) || whole.read_color_camera(size)) return;
  whole.warnings.push_back(fmt::format(
      "the colour is {}x{} and the depth {}x{}, so they cannot be registered: the colour is not "
      "tracked by, and will be out of place on the mesh; align them, or give --no-color",
      size.width, size.height, camera.width, camera.height));
}

SequenceFrame OpenRecording::make_frame(const FrameFile& file, const FrameBuffer& depth) const {
  SequenceFrame frame = describe_frame(file, depth);
  if (has_float_depth) {
    auto* metres = reinterpret_cast<float*>(depth.get());
    filter_.apply(file, metres);
    frame.depth = DepthView(ImageView<float>{metres, camera.width, camera.height});
  } else {
    filter_.apply(file, depth.get());
    frame.depth = DepthView({depth.get(), camera.width, camera.height}, whole.depth_scale);
  }
  return frame;
}

SequenceFrame describe_frame(const FrameFile& file, const FrameBuffer& storage) {
  SequenceFrame frame;
  frame.timestamp_text = file.timestamp_text;
  frame.timestamp = file.timestamp;
  frame.index = file.index;
  frame.path = file.path;
  frame.storage = storage;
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

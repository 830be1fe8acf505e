// Stereo recordings with a folder for each camera: KITTI's two layouts, EuRoC's, and plain ones.
#include <algorithm>

#include "io/recordings/layouts/listing.hpp"
#include "io/recordings/stereo/kitti_raw.hpp"
#include "io/recordings/stereo/stereo_source.hpp"
#include "io/text/rig_file.hpp"
#include "io/text/text_table.hpp"
#include "platform/outputs.hpp"

namespace saccade::detail {
namespace {

using Path = std::filesystem::path;

struct CameraFolders {
  const char* left;
  const char* right;
  std::string_view layout;
  int kitti_camera = 0;
};

/// Grey cameras come before colour ones, which are less sharp.
constexpr std::array kCameraFolders{
    CameraFolders{"image_0", "image_1", "kitti"},
    CameraFolders{"image_2", "image_3", "kitti", 2},
    CameraFolders{"image_00", "image_01", "kitti-raw"},
    CameraFolders{"image_02", "image_03", "kitti-raw", 2},
    CameraFolders{"cam0", "cam1", "euroc"},
    CameraFolders{"left", "right", "stereo-folder"},
    CameraFolders{"image_l", "image_r", "stereo-folder"},
    CameraFolders{"image_left", "image_right", "stereo-folder"},
    CameraFolders{"infra1", "infra2", "stereo-folder"},
};

const CameraFolders* cameras_in(const Path& folder) {
  const auto* found = std::ranges::find_if(kCameraFolders, [&](const CameraFolders& each) {
    return is_folder(folder / each.left) && is_folder(folder / each.right);
  });
  return found != kCameraFolders.end() ? found : nullptr;
}

/// EuRoC's cameras are in mav0/, and KITTI's archives unpack as a day's folder with drives in it.
Paths find_recordings(const Path& folder, int depth) {
  if (cameras_in(folder) != nullptr) return {folder};
  Paths found;
  for (const Path& inner : depth > 0 ? list_folder(folder, "") : Paths{}) {
    const std::string name = inner.filename().string();
    if (is_folder(inner) && (name == "mav0" || name.starts_with("2011_")))
      std::ranges::copy(find_recordings(inner, depth - 1), std::back_inserter(found));
  }
  return found;
}

/// The day's calibration is beside its drives, or in the folder that its own archive made.
Path find_kitti_calibration(const Path& drive) {
  const std::string day = drive.filename().string().substr(0, 10);
  for (const Path& near : {drive, drive.parent_path(), drive.parent_path().parent_path()}) {
    for (const Path& folder : {near, near / (day + "_calib"), near / (day + "_calib") / day}) {
      if (is_file(folder / "calib_cam_to_cam.txt")) return folder;
    }
  }
  return {};
}

std::optional<StereoRig> find_rig(const Path& folder, const CameraFolders& cameras) {
  if (const Path day = find_kitti_calibration(folder);
      cameras.layout == "kitti-raw" && !day.empty())
    return read_kitti_rig(day / "calib_cam_to_cam.txt", cameras.kitti_camera);
  if (cameras.layout == "kitti" && is_file(folder / "calib.txt"))
    return read_kitti_rig(folder / "calib.txt", cameras.kitti_camera);
  for (const auto& [first, second] : {std::pair<Path, Path>{Path(cameras.left) / "sensor.yaml",
                                                            Path(cameras.right) / "sensor.yaml"},
                                      {"left.yaml", "right.yaml"},
                                      {"intrinsics.yml", "extrinsics.yml"}}) {
    if (is_file(folder / first) && is_file(folder / second))
      return read_stereo_rig(folder / first, folder / second);
  }
  for (const Path& place : {folder, folder.parent_path()}) {
    const Path file = first_ending_in(place, {"calib.txt", "camchain.yaml", "stereo.yaml",
                                              "stereo.yml", "stereo.xml", "stereo.json"});
    if (!file.empty()) return read_stereo_rig(file);
    if (folder.filename() != "mav0") break;
  }
  return std::nullopt;
}

PoseTable find_truth(const Path& folder, const CameraFolders& cameras) {
  if (cameras.layout == "kitti-raw") return read_kitti_gps(folder, find_kitti_calibration(folder));
  if (const Path body = folder / "state_groundtruth_estimate0/data.csv"; is_file(body)) {
    PoseTable table = read_pose_table(body);
    const Pose body_from_camera = read_body_from_sensor(folder / cameras.left / "sensor.yaml");
    for (auto& [timestamp, pose] : table.poses) pose = pose * body_from_camera;
    return table;
  }
  // KITTI has sequences/NN/ beside poses/NN.txt.
  for (const Path& file : {folder / "poses.txt", folder.parent_path().parent_path() / "poses" /
                                                     (folder.filename().string() + ".txt")}) {
    if (is_file(file)) return read_pose_table(file);
  }
  return read_groundtruth_txt(folder);
}

/// A file of times has a row for each frame, by its number.
void restamp(std::vector<FrameFile>& frames, const Path& path, const std::vector<double>& times) {
  const bool is_in_order = times.size() == frames.size();
  for (std::size_t index = 0; index < frames.size(); ++index) {
    const double row = is_in_order ? static_cast<double>(index) : frames[index].timestamp;
    if (!(row >= 0 && row < static_cast<double>(times.size())))
      throw file_error(path, "it has {} times, and none for {}", times.size(),
                       frames[index].path.string());
    frames[index] = {times[static_cast<std::size_t>(row)], frames[index].path};
  }
}

std::vector<FrameFile> list_camera(const Path& folder) {
  const Path images = is_folder(folder / "data") ? folder / "data" : folder;
  std::vector<FrameFile> frames = number_frames(list_images(images));
  if (frames.empty()) throw file_error(images, "there are no images here");
  if (const Path times = folder / "timestamps.txt"; images != folder && is_file(times))
    restamp(frames, times, read_kitti_times(times));
  return frames;
}

}  // namespace

std::optional<StereoSource> read_stereo_folder(const Path& given) {
  const Paths recordings = is_folder(given) ? find_recordings(resolved(given), 2) : Paths{};
  if (recordings.empty()) return std::nullopt;
  if (recordings.size() > 1) {
    throw file_error<InvalidArgument>(given,
                                      "there are {} stereo recordings here; give one, such as {}",
                                      recordings.size(), recordings[0].string());
  }
  const Path& folder = recordings[0];
  const CameraFolders& cameras = *cameras_in(folder);
  const std::vector<FrameFile> lefts = list_camera(folder / cameras.left);
  const std::vector<FrameFile> rights = list_camera(folder / cameras.right);
  Recording recording{.layout = cameras.layout, .pose_times = timestamps_of(lefts)};
  const auto files = std::make_shared<std::vector<std::array<Path, 2>>>();
  for (const auto& [left, right] :
       pair_stereo_frames(given, timestamps_of(lefts), timestamps_of(rights), recording.warnings)) {
    recording.frames.push_back(lefts[left]);
    files->push_back({lefts[left].path, rights[right].path});
  }
  if (const Path path = folder / "times.txt"; is_file(path)) {
    std::vector<double> times;
    for_each_row(
        path, [&](const TextRow& row) { times.push_back(row.timestamp(row.size() > 1 ? 1 : 0)); });
    restamp(recording.frames, path, times);
    recording.pose_times = times;
  }
  recording.read_ground_truth = [folder, cameras](const Recording::Frames&) {
    return find_truth(folder, cameras);
  };
  return StereoSource{
      std::move(recording), [folder, cameras](FrameSize) { return find_rig(folder, cameras); },
      [files](std::size_t index) { return read_grey_pair((*files)[index][0], (*files)[index][1]); },
      [files](std::size_t index) { return read_color((*files)[index][0]); }};
}

}  // namespace saccade::detail

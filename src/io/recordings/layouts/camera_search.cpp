#include "io/recordings/layouts/camera_search.hpp"

#include <algorithm>
#include <cmath>

#include "io/recordings/layouts/listing.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

constexpr std::string_view kOwnName = "camera-intrinsics.txt";
// More files of one kind than this are the frames' annotations, and a larger one is no camera.
constexpr std::size_t kMaxFilesOfOneKind = 16;
constexpr std::uintmax_t kMaxCameraBytes = 1U << 20U;

bool holds_camera(const std::filesystem::path& json) {
  const std::string name = lower_case(json.filename().string());
  if (name.find("intrinsic") != std::string::npos || name == "camera.json") {
    return true;
  }
  try {
    const std::string text = read_text(json);
    const auto has = [&](std::string_view key) { return text.find(key) != std::string::npos; };
    // Open3D's trajectories have a camera for each frame, under "parameters".
    return (has("\"intrinsic_matrix\"") || has("\"camera_matrix\"")) && !has("\"parameters\"");
  } catch (const Error&) {
    return false;  // Some other program's file.
  }
}

bool is_named_as_camera(const std::filesystem::path& file) {
  const std::string stem = lower_case(file.stem().string());
  return stem == "k" || stem == "camera" || stem.ends_with("_k") || stem.starts_with("k_") ||
         mentions(stem, {"intrinsic", "calib", "camera_matrix", "camera_info", "camchain"});
}

/// A matrix does not say what size it is for, but its principal point is near that size's centre.
bool suits(const Camera& camera, FrameSize size) {
  constexpr double kMaxOffset = 0.2;
  if (size_of(camera) != FrameSize{}) return size_of(camera) == size;
  return std::abs(double{camera.cx} / size.width - 0.5) < kMaxOffset &&
         std::abs(double{camera.cy} / size.height - 0.5) < kMaxOffset;
}

bool have_one_lens(Camera first, const Camera& second) {
  first.width = second.width;
  first.height = second.height;
  return first == second;
}

}  // namespace

Paths find_camera_json(const std::filesystem::path& folder) {
  Paths files = list_folder(folder, ".json");
  std::erase_if(files, [](const auto& file) { return !holds_camera(file); });
  return files;
}

std::optional<ImpliedCamera> read_camera_in(const std::filesystem::path& folder, FrameSize size) {
  const Paths files =
      is_file(folder / kOwnName) ? Paths{folder / kOwnName} : find_camera_json(folder);
  if (files.empty()) {
    return OtherCameras(folder, size).camera();
  }
  CameraFile file = read_camera(files.front());
  for (const std::filesystem::path& other : files) {
    if (other != files.front() && read_camera(other).camera != file.camera) {
      throw file_error(files.front(), "{} holds another camera; name the right one with --camera",
                       other.filename().string());
    }
  }
  return ImpliedCamera{file.camera, std::move(file.warnings)};
}

OtherCameras::OtherCameras(const std::filesystem::path& folder, FrameSize size) {
  if (!is_folder(folder)) return;
  for (const std::string_view suffix : {".yaml", ".yml", ".xml", ".json", ".txt", ".csv"}) {
    Paths files = list_folder(folder, suffix);
    if (suffix == ".txt" || suffix == ".csv" || files.size() > kMaxFilesOfOneKind)
      std::erase_if(files, [](const auto& file) { return !is_named_as_camera(file); });
    for (const std::filesystem::path& file : files) {
      const bool is_strays =
          file.filename() == "camera_matrix.csv" && is_file(folder / "odometry.csv");
      const bool is_taken =
          file.filename() == kOwnName || (suffix == ".json" && holds_camera(file));
      if (!is_strays && !is_taken && candidates_.size() < kMaxFilesOfOneKind)
        add(file, size, false);
    }
  }
  // RTAB-Map exports the colour camera for each frame, and depth that is registered to it.
  if (is_folder(folder / "calib")) {
    if (const auto file = first_ending_in(folder / "calib", {".yaml"}); !file.empty())
      add(file, size, true);
  }
}

void OtherCameras::add(const std::filesystem::path& path, FrameSize size, bool may_resize) {
  std::error_code error;
  if (std::filesystem::file_size(path, error) > kMaxCameraBytes) return;
  try {
    Candidate candidate{path, read_camera(path)};
    Camera& camera = candidate.file.camera;
    if (may_resize && camera.width > 0 && have_one_shape(size_of(camera), size))
      camera = resized(camera, size);
    if (!suits(camera, size)) {
      candidate.fault =
          fmt::format("{}: it is not for frames of {}x{}", path.string(), size.width, size.height);
    }
    candidates_.push_back(std::move(candidate));
  } catch (const Error& fault) {
    if (is_named_as_camera(path)) candidates_.push_back({path, {}, fault.what()});
  }
}

const OtherCameras::Candidate* OtherCameras::choose() const {
  for (const bool only_depths : {true, false}) {
    const Candidate* chosen = nullptr;
    for (const Candidate& each : candidates_) {
      if (!each.fault.empty() || (only_depths && !mentions(each.path.stem().string(), {"depth"})))
        continue;
      if (chosen != nullptr && !have_one_lens(each.file.camera, chosen->file.camera))
        return nullptr;
      if (chosen == nullptr) chosen = &each;
    }
    if (chosen != nullptr) return chosen;
  }
  return nullptr;
}

std::optional<ImpliedCamera> OtherCameras::camera() const {
  const Candidate* chosen = choose();
  if (chosen == nullptr) return std::nullopt;
  return ImpliedCamera{chosen->file.camera, chosen->file.warnings};
}

std::optional<float> OtherCameras::depth_scale() const {
  const Candidate* chosen = choose();
  return chosen != nullptr ? chosen->file.depth_scale : std::nullopt;
}

void OtherCameras::refuse_if_any() const {
  std::string reasons;
  for (const Candidate& each : candidates_)
    reasons +=
        (each.fault.empty() ? each.path.string() + ": it differs from another" : each.fault) + "; ";
  if (!reasons.empty()) throw InvalidArgument(reasons + "give the right camera with --camera");
}

void OtherCameras::name_unused(const Camera& used, std::vector<std::string>& warnings) const {
  for (const Candidate& each : candidates_) {
    if (!each.fault.empty()) {
      warnings.push_back("no camera is taken from " + each.fault);
    } else if (!have_one_lens(each.file.camera, used)) {
      warnings.push_back(
          fmt::format("{}: this camera is not used; if it is the depth's, give it to --camera",
                      each.path.string()));
    }
  }
}

}  // namespace saccade::detail

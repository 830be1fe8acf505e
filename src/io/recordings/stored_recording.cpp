// A recording whose frames are files, or the records of one.
#include <algorithm>
#include <system_error>
#include <unordered_map>
#include <utility>

#include "io/recordings/indexed_recording.hpp"
#include "io/recordings/layouts/camera_search.hpp"
#include "io/recordings/layouts/listing.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

/// A file that cannot be examined is not missing: reading it will name the cause.
bool is_missing(const std::filesystem::path& path) {
  std::error_code error;
  return !std::filesystem::exists(path, error) && !error;
}

class StoredRecording final : public IndexedRecording {
 public:
  StoredRecording(const std::filesystem::path& path, Recording recording,
                  const SequenceOptions& given) {
    options = given;
    whole = std::move(recording);
    select_frames(path);
    if (!whole.list.empty()) {
      skip_missing_frames();
    }
    const DepthShape shape = whole.reader->depth_shape(selected.front());
    const OtherCameras others(path, shape.size);
    whole.depth_scale = others.depth_scale().value_or(whole.depth_scale);
    if (!options.camera && !whole.read_camera(shape.size)) others.refuse_if_any();
    adopt_format(path, selected.front().path, shape);
    if (!options.camera) others.name_unused(camera, whole.warnings);
    if (options.color) open_color(path);
  }

  [[nodiscard]] std::optional<SequenceColor> color() const override {
    return options.color ? color_setting : first_color(find_color());
  }

 private:
  void open_color(const std::filesystem::path& path) {
    color_files_ = find_color();
    color_setting = first_color(color_files_);
    for (const FrameFile& image : whole.time_color()) {
      color_times_[image.path.native()] = image.timestamp;
    }
    if (color_setting) warn_of_color_shape(size_of(color_setting->camera));
    if (!is_folder(path)) return;
    const auto used = std::ranges::find_if_not(color_files_, &std::filesystem::path::empty);
    for (const std::filesystem::path& other :
         unused_color(path, selected.front().path, used != color_files_.end() ? *used : "")) {
      if (other == options.mask) continue;
      whole.warnings.push_back(fmt::format(
          "{}: this looks like colour, but is not used{}", other.string(),
          color_setting ? "" : "; it must be in rgb/, and numbered or timed as the depth is"));
    }
  }

  [[nodiscard]] std::optional<SequenceColor> first_color(const Paths& files) const {
    const auto first = std::ranges::find_if_not(files, &std::filesystem::path::empty);
    if (first == files.end()) {
      return std::nullopt;
    }
    const Image<Rgb> image = whole.reader->read_color(*first, selected[first - files.begin()]);
    SequenceColor color = describe_color({image.width(), image.height()});
    color.frames_without = std::ranges::count_if(files, &std::filesystem::path::empty);
    return color;
  }

  void skip_missing_frames() {
    std::vector<FrameFile> present;
    std::filesystem::path first_missing;
    for (const FrameFile& frame : selected) {
      if (!is_missing(frame.path)) {
        present.push_back(frame);
      } else if (first_missing.empty()) {
        first_missing = frame.path;
      }
    }
    if (present.empty()) {
      throw file_error(whole.list, "none of the listed frames is there; the first is {}",
                       first_missing.string());
    }
    if (!first_missing.empty()) {
      whole.warnings.push_back(
          fmt::format("{}: skipping {} of {} frames, whose files are missing; the first is {}",
                      whole.list.string(), selected.size() - present.size(), selected.size(),
                      first_missing.string()));
    }
    selected = std::move(present);
  }

  /// For each selected frame.
  [[nodiscard]] Paths find_color() const {
    const Paths all = whole.find_color(whole.frames);
    Paths files(selected.size());
    for (std::size_t i = 0; !all.empty() && i < files.size(); ++i) {
      const std::filesystem::path& file = all[selected[i].index];
      if (whole.list.empty() || !is_missing(file)) {
        files[i] = file;
      }
    }
    return files;
  }

  FrameFile read_depth(std::size_t position, void* pixels) const override {
    const FrameFile& file = selected[position];
    if (has_float_depth) {
      store_depth(file.path, decode_still(file.path), camera, whole.depth_scale, true, pixels);
    } else {
      whole.reader->read_depth(file, camera, whole.depth_scale,
                               static_cast<std::uint16_t*>(pixels));
    }
    return file;
  }

  [[nodiscard]] std::optional<TimedColor> read_color(std::size_t position) const override {
    const std::filesystem::path& path = color_files_[position];
    if (path.empty()) return std::nullopt;
    TimedColor color{whole.reader->read_color(path, selected[position]), path};
    if (const auto taken = color_times_.find(path.native()); taken != color_times_.end())
      color.timestamp = taken->second;
    return color;
  }

  // If the options ask for colour.
  Paths color_files_;
  std::unordered_map<std::string, double> color_times_;
};

}  // namespace

std::shared_ptr<OpenRecording> open_stored_recording(const std::filesystem::path& path,
                                                     Recording recording,
                                                     const SequenceOptions& options) {
  return std::make_shared<StoredRecording>(path, std::move(recording), options);
}

}  // namespace saccade::detail

// A recording in files, whose frames can be read in any order and on many threads.
#include <algorithm>
#include <system_error>
#include <thread>
#include <unordered_map>
#include <utility>

#include "io/recordings/frame_queue.hpp"
#include "io/recordings/open_recording.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

std::vector<FrameFile> select(const std::filesystem::path& path,
                              const std::vector<FrameFile>& frames, const FrameRange& range) {
  const std::size_t end = std::min(range.end, frames.size());
  if (range.first >= end) {
    throw file_error<InvalidArgument>(
        path, "the range of frames from {} up to {} selects none; the recording has {}",
        range.first, end, frames.size());
  }
  std::vector<FrameFile> selected((end - range.first - 1) / range.step + 1);
  for (std::size_t i = 0; i < selected.size(); ++i) {
    const std::size_t index = range.first + i * range.step;
    selected[i] = {frames[index].timestamp, frames[index].path, index};
  }
  return selected;
}

/// A file that cannot be examined is not missing: reading it will name the cause.
bool is_missing(const std::filesystem::path& path) {
  std::error_code error;
  return !std::filesystem::exists(path, error) && !error;
}

class StoredRecording final : public OpenRecording {
 public:
  StoredRecording(const std::filesystem::path& path, const SequenceOptions& given) {
    options = given;
    whole = read_recording(path);
    whole.depth_scale = options.depth_scale.value_or(whole.depth_scale);
    selected = select(path, whole.frames, options.frames);
    if (!whole.list.empty()) {
      skip_missing_frames();
    }
    choose_camera(path, selected.front().path, whole.reader->depth_size(selected.front()));
    if (options.color) {
      color_files_ = find_color();
      color_setting_ = first_color(color_files_);
      for (const FrameFile& image : whole.time_color()) {
        color_times_[image.path.native()] = image.timestamp;
      }
    }
  }

  std::shared_ptr<FramePass> begin() override {
    const auto cores = static_cast<int>(std::thread::hardware_concurrency());
    return std::make_shared<FrameQueue>(
        FrameQueue::Source{
            .frame_count = selected.size(),
            .frame_pixels = pins_color() ? color_offset() + (pinned_color_bytes() + 1) / 2
                                         : size_of(camera).pixels(),
            .device = options.device,
            .decode = [this, alive = shared_from_this()](
                          std::size_t position,
                          const FrameBuffer& buffer) { return decode(position, buffer); }},
        options.threads != 0 ? options.threads : std::clamp(cores, 1, kEnoughDecodingThreads));
  }

  [[nodiscard]] std::optional<SequenceColor> color() const override {
    return first_color(options.color ? color_files_ : find_color());
  }

 private:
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

  [[nodiscard]] SequenceFrame decode(std::size_t position, const FrameBuffer& buffer) const {
    const FrameFile& file = selected[position];
    whole.reader->read_depth(file, camera, whole.depth_scale, buffer.get());
    SequenceFrame frame = make_frame(file, buffer);
    if (options.color && !color_files_[position].empty()) {
      const std::filesystem::path& path = color_files_[position];
      try {
        add_color(frame, whole.reader->read_color(path, file), path, color_setting_.value());
        frame.color.delay = color_delay(position);
        if (pins_color()) pin_color(frame, buffer);
      } catch (const Error& error) {
        frame.color_fault = error.what();
      }
    }
    return frame;
  }

  [[nodiscard]] bool pins_color() const {
    return color_setting_ && options.device && options.device->backend() != Backend::cpu;
  }
  /// In a frame's buffer, the colour follows the depth, at the next cache line.
  [[nodiscard]] std::size_t color_offset() const {
    return FrameBuffers::aligned(size_of(camera).pixels());
  }
  [[nodiscard]] std::size_t pinned_color_bytes() const {
    return sizeof(Rgb) * size_of(color_setting_.value().camera).pixels();
  }

  /// Copies the colour to pinned memory, which spares the tracking thread from doing so.
  void pin_color(SequenceFrame& frame, const FrameBuffer& buffer) const {
    const Image<Rgb>& image = *frame.color_image;
    if (frame.color.pixels.data == nullptr || sizeof(Rgb) * image.size() > pinned_color_bytes())
      return;
    auto* pinned = reinterpret_cast<Rgb*>(buffer.get() + color_offset());
    std::ranges::copy(image, pinned);
    frame.color.pixels = {pinned, image.width(), image.height()};
    // Whoever keeps the image counts on it to keep the view's pixels.
    frame.color_image = {std::make_shared<std::pair<decltype(frame.color_image), FrameBuffer>>(
                             frame.color_image, buffer),
                         &image};
  }

  [[nodiscard]] float color_delay(std::size_t position) const {
    const auto taken = color_times_.find(color_files_[position].native());
    const double time = selected[position].timestamp;
    if (taken == color_times_.end() || position == 0 || time == selected[position - 1].timestamp) {
      return 0;
    }
    return static_cast<float>(
        std::clamp((taken->second - time) / (time - selected[position - 1].timestamp), -1.0, 1.0));
  }

  // If the options ask for colour.
  Paths color_files_;
  std::optional<SequenceColor> color_setting_;
  std::unordered_map<std::string, double> color_times_;
};

}  // namespace

std::shared_ptr<OpenRecording> open_stored_recording(const std::filesystem::path& path,
                                                     const SequenceOptions& options) {
  return std::make_shared<StoredRecording>(path, options);
}

}  // namespace saccade::detail

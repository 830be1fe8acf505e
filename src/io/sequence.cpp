#include "saccade/sequence.hpp"

#include <algorithm>
#include <cmath>
#include <thread>
#include <utility>

#include "io/file.hpp"
#include "io/frame_queue.hpp"
#include "io/layouts/layout.hpp"
#include "io/png.hpp"

namespace saccade {
namespace detail {

/// A recording cut down to the selected frames, with the caller's options applied.
struct OpenRecording : Recording {
  SequenceOptions options;
  Camera camera;
  std::vector<std::string> warnings;
};

namespace {

constexpr int kMaxThreads = 1024;
/// As a share of the image's side. Real sensors stay within 0.04; a 640x480 camera is 0.12 off on
/// 848x480 or 512x424 frames.
constexpr float kMaxPrincipalPointOffset = 0.08F;

void check(const SequenceOptions& options) {
  if (options.depth_scale && !(std::isnormal(*options.depth_scale) && *options.depth_scale > 0)) {
    throw InvalidArgument(
        fmt::format("the depth scale is {}; give the units in a metre, 1000 for millimetres",
                    *options.depth_scale));
  }
  if (options.frames.step == 0) {
    throw InvalidArgument("the step between frames is 0; give 1 or more");
  }
  if (options.threads < 0 || options.threads > kMaxThreads) {
    throw InvalidArgument(fmt::format("the number of decoding threads is {}; give 0 to {}",
                                      options.threads, kMaxThreads));
  }
}

std::vector<FrameFile> select(const std::filesystem::path& folder,
                              const std::vector<FrameFile>& frames, const FrameRange& range) {
  const std::size_t end = std::min(range.end, frames.size());
  if (range.first >= end) {
    throw file_error<InvalidArgument>(
        folder, "the range of frames from {} up to {} selects none; the recording has {}",
        range.first, end, frames.size());
  }
  std::vector<FrameFile> selected((end - range.first - 1) / range.step + 1);
  for (std::size_t i = 0; i < selected.size(); ++i) {
    selected[i] = frames[range.first + i * range.step];
  }
  return selected;
}

/// Sets the recording's camera, at the size of its first frame, and warns if the two disagree.
void choose_camera(const std::filesystem::path& folder, OpenRecording& recording) {
  const std::optional<ImpliedCamera> implied =
      recording.options.camera ? ImpliedCamera{*recording.options.camera} : recording.read_camera();
  if (!implied) {
    throw file_error<InvalidArgument>(
        folder,
        "nothing here tells the camera; give --camera fx,fy,cx,cy, or put its 3x3 matrix in "
        "camera-intrinsics.txt");
  }
  if (!implied->warning.empty()) {
    recording.warnings.push_back(implied->warning);
  }
  Camera& camera = recording.camera = implied->camera;
  const std::filesystem::path& first_path = recording.frames.front().path;
  const DepthPng first(first_path);
  if ((camera.width != 0 || camera.height != 0) &&
      (camera.width != first.width() || camera.height != first.height())) {
    throw file_error(first_path,
                     "the frame is {}x{}, but the camera is for {}x{}; give --camera fx,fy,cx,cy "
                     "for this size",
                     first.width(), first.height(), camera.width, camera.height);
  }
  camera.width = first.width();
  camera.height = first.height();

  const auto off_centre = [](float coordinate, int side) {
    const auto length = static_cast<float>(side);
    return std::abs(coordinate - (length - 1) / 2) > kMaxPrincipalPointOffset * length + 0.5F;
  };
  if (off_centre(camera.cx, camera.width) || off_centre(camera.cy, camera.height)) {
    recording.warnings.push_back(
        fmt::format("the principal point ({}, {}) is far off centre for {}x{} frames; check that "
                    "--camera is for this size",
                    camera.cx, camera.cy, camera.width, camera.height));
  }
}

FrameQueue::Buffer allocate_frame(const OpenRecording& recording) {
  const std::size_t pixels =
      static_cast<std::size_t>(recording.camera.width) * recording.camera.height;
  if (const std::optional<Device>& device = recording.options.device) {
    return device->allocate_pinned(pixels * sizeof(std::uint16_t));
  }
  const auto storage = std::make_shared<std::vector<std::uint16_t>>(pixels);
  return {storage, storage->data()};
}

SequenceFrame decode_frame(const OpenRecording& recording, std::size_t position,
                           const FrameQueue::Buffer& buffer) {
  const FrameFile& file = recording.frames[position];
  const Camera& camera = recording.camera;
  DepthPng png(file.path);
  if (png.width() != camera.width || png.height() != camera.height) {
    throw file_error(file.path, "the frame is {}x{}, but the first frame's size is {}x{}",
                     png.width(), png.height(), camera.width, camera.height);
  }
  auto* const pixels = static_cast<std::uint16_t*>(buffer.get());
  png.decode(pixels);

  SequenceFrame frame;
  frame.depth = DepthView({pixels, camera.width, camera.height}, recording.depth_scale);
  frame.timestamp = file.timestamp;
  frame.index = recording.options.frames.first + position * recording.options.frames.step;
  frame.path = file.path;
  frame.storage = buffer;
  return frame;
}

int decoding_threads(const SequenceOptions& options) {
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  return options.threads != 0 ? options.threads : std::clamp(cores, 1, kEnoughDecodingThreads);
}

}  // namespace
}  // namespace detail

Sequence open_sequence(const std::filesystem::path& folder, const SequenceOptions& options) {
  detail::check(options);
  detail::OpenRecording recording{detail::read_recording(folder), options};
  recording.frames = detail::select(folder, recording.frames, options.frames);
  recording.depth_scale = options.depth_scale.value_or(recording.depth_scale);
  detail::choose_camera(folder, recording);
  return Sequence(std::make_shared<const detail::OpenRecording>(std::move(recording)));
}

Sequence::Sequence(std::shared_ptr<const detail::OpenRecording> recording)
    : recording_(std::move(recording)) {}

Sequence::Iterator Sequence::begin() const {
  detail::FrameQueue::Source source{
      .frame_count = size(),
      .allocate = [recording = recording_] { return detail::allocate_frame(*recording); },
      .decode =
          [recording = recording_](std::size_t position, const auto& buffer) {
            return detail::decode_frame(*recording, position, buffer);
          }};
  Iterator iterator;
  iterator.queue_ = std::make_shared<detail::FrameQueue>(
      std::move(source), detail::decoding_threads(recording_->options));
  return iterator;
}

std::size_t Sequence::size() const { return recording_->frames.size(); }

std::vector<double> Sequence::timestamps() const {
  std::vector<double> timestamps(size());
  std::ranges::transform(recording_->frames, timestamps.begin(), &detail::FrameFile::timestamp);
  return timestamps;
}

std::string_view Sequence::layout() const { return recording_->layout; }
const Camera& Sequence::camera() const { return recording_->camera; }
float Sequence::depth_scale() const { return recording_->depth_scale; }
const std::vector<std::string>& Sequence::warnings() const { return recording_->warnings; }

Trajectory Sequence::ground_truth() const {
  return recording_->read_ground_truth(recording_->frames);
}

const SequenceFrame& Sequence::Iterator::operator*() const { return queue_->front(); }

Sequence::Iterator& Sequence::Iterator::operator++() {
  queue_->pop();
  return *this;
}

bool Sequence::Iterator::operator==(std::default_sentinel_t /*end*/) const {
  return !queue_ || queue_->empty();
}

}  // namespace saccade

#include "saccade/sequence.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "core/checks.hpp"
#include "io/bags/bag.hpp"
#include "io/recordings/bag_topics.hpp"
#include "io/recordings/open_recording.hpp"
#include "io/recordings/stereo/stereo_recording.hpp"
#include "saccade/error.hpp"
#include "stereo/kernels/layout.h"

namespace saccade {
namespace {

constexpr int kMaxThreads = 1024;

/// A bag with no depth may have a stereo pair.
std::shared_ptr<detail::OpenRecording> open_bag(const std::filesystem::path& path,
                                                const SequenceOptions& options) {
  try {
    return detail::open_bag_recording(path, options);
  } catch (const detail::BagWithoutDepth&) {
    if (auto stereo = detail::StereoRecording::try_to_open(path, options)) return stereo;
    throw;
  }
}

std::shared_ptr<detail::OpenRecording> open_recording(const std::filesystem::path& path,
                                                      const SequenceOptions& options) {
  if (options.rig || !options.left_topic.empty() || !options.right_topic.empty())
    return detail::StereoRecording::open(path, options);
  const bool is_pipe = detail::is_pipe(path);
  if (!is_pipe && detail::is_bag_file(path)) return open_bag(path, options);
  // Frames that have been extracted beside their bag come first.
  std::optional<detail::Recording> stored = is_pipe ? std::nullopt : detail::read_recording(path);
  const bool names_topics = !options.depth_topic.empty() || !options.color_topic.empty();
  if (detail::is_folder(path) && !detail::list_bag_files(path).empty() &&
      (!stored || names_topics || detail::is_file(path / "metadata.yaml"))) {
    return open_bag(path, options);
  }
  if (names_topics)
    throw detail::file_error<InvalidArgument>(path, "a topic is given, but this is not a bag");
  if (is_pipe) return detail::open_piped_recording(path, options);
  if (stored) return detail::open_stored_recording(path, *std::move(stored), options);
  if (auto stereo = detail::StereoRecording::try_to_open(path, options)) return stereo;
  throw detail::file_error(
      path,
      "no recording here: expected a bag, the files of TUM, 7-Scenes, ICL-NUIM, ScanNet, "
      "Replica, Open3D, KITTI or EuRoC, the folders left/ and right/, or 16-bit PNG files or other "
      "depth images in this folder or in depth/");
}

}  // namespace

void detail::check_sequence_options(const SequenceOptions& options) {
  if (options.depth_scale && !(std::isnormal(*options.depth_scale) && *options.depth_scale > 0)) {
    throw InvalidArgument(
        fmt::format("the depth scale is {}; give the units in a metre, 1000 for millimetres",
                    *options.depth_scale));
  }
  if (options.frames.step == 0) {
    throw InvalidArgument("the step between frames is 0; give 1 or more");
  }
  check_range("min_confidence", options.min_confidence, 0, kHighConfidence);
  check_range("max_disparity", options.max_disparity, 2, kMaxDisparities);
  if (options.threads < 0 || options.threads > kMaxThreads) {
    throw InvalidArgument(fmt::format("the number of decoding threads is {}; give 0 to {}",
                                      options.threads, kMaxThreads));
  }
}

Sequence open_sequence(const std::filesystem::path& path, const SequenceOptions& options) {
  detail::check_sequence_options(options);
  return Sequence(open_recording(path, options));
}

Sequence::Sequence(std::shared_ptr<detail::OpenRecording> recording)
    : recording_(std::move(recording)) {}

Sequence::Iterator Sequence::begin() const {
  Iterator iterator;
  iterator.pass_ = recording_->begin();
  return iterator;
}

std::size_t Sequence::size() const { return recording_->selected.size(); }

std::vector<double> Sequence::timestamps() const {
  return recording_->timestamps_of(recording_->selected);
}

std::string_view Sequence::layout() const { return recording_->whole.layout; }
const Camera& Sequence::camera() const { return recording_->camera; }
float Sequence::depth_scale() const { return recording_->whole.depth_scale; }
const std::vector<std::string>& Sequence::warnings() const { return recording_->whole.warnings; }

Trajectory Sequence::ground_truth() const {
  return recording_->adapt(recording_->whole.read_ground_truth(recording_->selected));
}

Trajectory Sequence::odometry() const { return detail::gather(recording_->odometry()); }

Trajectory Sequence::read_poses(const std::filesystem::path& path) const {
  return recording_->read_poses(path);
}

std::optional<SequenceColor> Sequence::color() const { return recording_->color(); }

const SequenceFrame& Sequence::Iterator::operator*() const { return pass_->front(); }

Sequence::Iterator& Sequence::Iterator::operator++() {
  pass_->pop();
  return *this;
}

bool Sequence::Iterator::operator==(std::default_sentinel_t /*end*/) const {
  return !pass_ || pass_->empty();
}

}  // namespace saccade

#include "saccade/sequence.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "core/association.hpp"
#include "core/checks.hpp"
#include "io/recordings/open_recording.hpp"
#include "saccade/error.hpp"

namespace saccade {
namespace {

constexpr int kMaxThreads = 1024;

void check(const SequenceOptions& options) {
  if (options.depth_scale && !(std::isnormal(*options.depth_scale) && *options.depth_scale > 0)) {
    throw InvalidArgument(
        fmt::format("the depth scale is {}; give the units in a metre, 1000 for millimetres",
                    *options.depth_scale));
  }
  if (options.frames.step == 0) {
    throw InvalidArgument("the step between frames is 0; give 1 or more");
  }
  detail::check_range("min_confidence", options.min_confidence, 0, detail::kHighConfidence);
  if (options.threads < 0 || options.threads > kMaxThreads) {
    throw InvalidArgument(fmt::format("the number of decoding threads is {}; give 0 to {}",
                                      options.threads, kMaxThreads));
  }
}

}  // namespace

Sequence open_sequence(const std::filesystem::path& path, const SequenceOptions& options) {
  check(options);
  return Sequence(detail::is_pipe(path) ? detail::open_piped_recording(path, options)
                                        : detail::open_stored_recording(path, options));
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
  return detail::timestamps_of(recording_->selected);
}

std::string_view Sequence::layout() const { return recording_->whole.layout; }
const Camera& Sequence::camera() const { return recording_->camera; }
float Sequence::depth_scale() const { return recording_->whole.depth_scale; }
const std::vector<std::string>& Sequence::warnings() const { return recording_->whole.warnings; }

Trajectory Sequence::ground_truth() const {
  return recording_->adapt(recording_->whole.read_ground_truth(recording_->selected));
}

Trajectory Sequence::odometry() const {
  return recording_->adapt(recording_->whole.read_odometry());
}

Trajectory Sequence::read_poses(const std::filesystem::path& path) const {
  return recording_->adapt(detail::read_pose_table(path));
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

// A stereo recording in a ROS bag: two topics of images, and their CameraInfo.
#include <algorithm>

#include "imgproc/grey.hpp"
#include "io/bags/transform_tree.hpp"
#include "io/recordings/bag_topics.hpp"
#include "io/recordings/stamped_images.hpp"
#include "io/recordings/stereo/stereo_source.hpp"
#include "io/text/rig_file.hpp"

namespace saccade::detail {
namespace {

class StereoBag {
 public:
  explicit StereoBag(const std::filesystem::path& path) : bag_(path) {}

  /// It gives nothing if the bag has no stereo pair.
  std::optional<Recording> open(const SequenceOptions& options) {
    const auto chosen = topics_.choose_stereo(options.left_topic, options.right_topic);
    if (!chosen) return std::nullopt;
    sides_ = *chosen;
    const StampedImages left(bag_, *sides_[0].topic);
    Recording recording{.layout = bag_.container(), .warnings = bag_.warnings()};
    pairs_ =
        pair_stereo_frames(bag_.path(), seconds_of(left),
                           seconds_of(StampedImages(bag_, *sides_[1].topic)), recording.warnings);
    for (const auto& [index, partner] : pairs_) {
      constexpr std::int64_t kMicrosecond = 1000;
      const std::int64_t stamp = left.stamp(index);
      recording.frames.push_back(
          {to_seconds(stamp), bag_.path(), 0, stamp % kMicrosecond != 0 ? stamp_text(stamp) : ""});
    }
    return recording;
  }

  [[nodiscard]] Image<Rgb> read_color(std::size_t frame, int side) const {
    return upright_color(decode(frame, side));
  }

  [[nodiscard]] Image<std::uint8_t> read_grey(std::size_t frame, int side) const {
    StoredImage stored = decode(frame, side);
    Image<std::uint8_t> grey(stored.width, stored.height);
    if (stored.channels == 1 && stored.sample_bytes == 1) {
      std::copy_n(stored.bytes.get(), grey.size(), grey.data());
    } else {
      std::ranges::transform(upright_color(std::move(stored)), grey.begin(), to_grey);
    }
    return grey;
  }

  /// A calibrated pair has its baseline in the projections. Otherwise tf may relate the cameras.
  [[nodiscard]] std::optional<StereoRig> read_rig(FrameSize size) const {
    const auto left = topics_.camera_of(sides_[0], size);
    const auto right = topics_.camera_of(sides_[1], size);
    if (!left || !right) return std::nullopt;
    std::array infos{topics_.info_of(sides_[0]).value(), topics_.info_of(sides_[1]).value()};
    std::optional<Pose> extrinsics;
    if (infos[0].projection[0] != 0 && infos[0].projection[3] != infos[1].projection[3]) {
      for (int side = 0; side < 2; ++side) {
        if (sides_[side].is_rectified()) infos[side].rectification = Pose{}.rotation;
      }
      extrinsics = right_from_left_of({infos[0].rectification, infos[0].projection},
                                      {infos[1].rectification, infos[1].projection});
    }
    if (!extrinsics) extrinsics = topics_.realsense_extrinsics(sides_[1], sides_[0]);
    if (!extrinsics && sides_[0].frame != sides_[1].frame) {
      extrinsics = TransformTree(bag_, sides_[0].topic->messages[0].log_time)
                       .pose(sides_[1].frame, sides_[0].frame);
    }
    if (!extrinsics) return std::nullopt;
    return StereoRig{left->camera, right->camera, *extrinsics};
  }

 private:
  static std::vector<double> seconds_of(const StampedImages& images) {
    std::vector<double> seconds(images.size());
    for (std::size_t index = 0; index < seconds.size(); ++index)
      seconds[index] = to_seconds(images.stamp(index));
    return seconds;
  }

  [[nodiscard]] StoredImage decode(std::size_t frame, int side) const {
    return decode_image(read_image(bag_, *sides_[side].topic, pairs_[frame][side]));
  }

  Bag bag_;
  BagTopics topics_{bag_};
  std::array<ImageTopic, 2> sides_;
  std::vector<std::array<std::size_t, 2>> pairs_;
};

}  // namespace

std::optional<StereoSource> read_stereo_bag(const std::filesystem::path& path,
                                            const SequenceOptions& options) {
  if (!is_bag_file(path) && !(is_folder(path) && !list_bag_files(path).empty()))
    return std::nullopt;
  const auto bag = std::make_shared<StereoBag>(path);
  std::optional<Recording> recording = bag->open(options);
  if (!recording) return std::nullopt;
  return StereoSource{*std::move(recording), [bag](FrameSize size) { return bag->read_rig(size); },
                      [bag](std::size_t frame) {
                        return GreyPair{bag->read_grey(frame, 0), bag->read_grey(frame, 1)};
                      },
                      [bag](std::size_t frame) { return bag->read_color(frame, 0); }};
}

}  // namespace saccade::detail

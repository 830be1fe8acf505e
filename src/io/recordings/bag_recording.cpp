// A recording in a ROS bag: a topic of depth, with whatever the bag knows of its colour and motion.
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "io/bags/transform_tree.hpp"
#include "io/images/depth_image.hpp"
#include "io/recordings/bag_topics.hpp"
#include "io/recordings/indexed_recording.hpp"
#include "io/recordings/stamped_images.hpp"
#include "io/text/text_table.hpp"

namespace saccade::detail {
namespace {

/// Whether the two differ by less than a pixel could show.
bool is_identity(const Pose& pose) {
  constexpr double kTolerance = 1e-6;
  const auto is_near = [](double a, double b) { return std::abs(a - b) < kTolerance; };
  return std::ranges::equal(pose.rotation, Pose{}.rotation, is_near) &&
         std::ranges::equal(pose.translation, Pose{}.translation, is_near);
}

class BagRecording final : public IndexedRecording {
 public:
  BagRecording(const std::filesystem::path& path, const SequenceOptions& given)
      : bag_(path),
        depth_(topics_.choose_depth(given.depth_topic)),
        depth_stamps_(bag_, *depth_.topic),
        tree_(bag_, depth_.topic->messages[0].log_time) {
    options = given;
    whole = {.layout = bag_.container(),
             .frames = Recording::Frames(depth_stamps_.size()),
             .depth_scale = topics_.realsense_depth_scale(depth_).value_or(Recording{}.depth_scale),
             .warnings = bag_.warnings(),
             .read_camera = [this](FrameSize size) { return topics_.camera_of(depth_, size); }};
    select_frames(path);
    const ImageMessage first = read_image(bag_, *depth_.topic, selected[0].index);
    const StoredImage image = decode_image(first);
    check_holds_depth(first.name, image);
    adopt_format(path, first.name, shape_of(image));
    if (options.color) {
      if (const auto color = topics_.choose_color(options.color_topic, depth_)) open_color(*color);
    }
    odometry_ = choose_odometry();
    const std::vector<std::string> unused =
        topics_.unused({depth_.topic, color_stamps_ ? &color_stamps_->topic() : nullptr, odometry_},
                       options.color);
    if (!unused.empty())
      warn(fmt::format("these topics are not used: {}", fmt::join(unused, ", ")));
  }

  [[nodiscard]] std::optional<SequenceColor> color() const override {
    if (!options.color) {
      SequenceOptions with_color = options;
      with_color.color = true;
      return BagRecording(bag_.path(), with_color).color_setting;
    }
    std::optional<SequenceColor> color = color_setting;
    if (color) color->frames_without = std::count(lacks_color_.begin(), lacks_color_.end(), true);
    return color;
  }

  [[nodiscard]] double timestamp_of(const FrameFile& frame) const override {
    return to_seconds(depth_stamps_.stamp(frame.index));
  }

  [[nodiscard]] PoseBatches odometry() const override {
    return odometry_ != nullptr ? poses_in(*odometry_) : OpenRecording::odometry();
  }

  [[nodiscard]] Trajectory read_poses(const std::filesystem::path& path) const override {
    const Topic* topic = is_file(path) ? nullptr : bag_.find(path.native());
    if (topic == nullptr) return OpenRecording::read_poses(path);
    if (!has_transforms(*topic))
      throw file_error(bag_.path(), "{} has {}, and no poses", topic->name, topic->type);
    return gather(poses_in(*topic));
  }

 private:
  void warn(const std::string& message) {
    whole.warnings.push_back(fmt::format("{}: {}", bag_.path().string(), message));
  }

  void open_color(const ImageTopic& color) {
    const StoredImage image = decode_image(read_image(bag_, *color.topic, 0));
    const FrameSize size{image.width, image.height};
    std::optional<ImpliedCamera> own = topics_.camera_of(color, size);
    if (own && size_of(own->camera) != size) own.reset();
    std::optional<Pose> extrinsics = topics_.realsense_extrinsics(color, depth_);
    if (!extrinsics) extrinsics = tree_.pose(color.frame, depth_.frame);
    // Depth that has been registered to colour takes its camera, though not always its frame.
    const auto depths = own ? topics_.camera_of(depth_, size_of(camera)) : std::nullopt;
    const bool shares_camera = depths && size_of(depths->camera).pixels() > 0 &&
                               resized(depths->camera, size) == own->camera;
    const bool shares_place = extrinsics ? is_identity(*extrinsics) : shares_camera;
    if (shares_place && (!own || shares_camera)) {
      color_setting = describe_color(size);
      warn_of_color_shape(size);
    } else if (own) {
      color_setting = {own->camera, extrinsics.value_or(Pose{}), shares_place};
      color_is_calibrated = extrinsics.has_value();
      std::ranges::copy(own->warnings, std::back_inserter(whole.warnings));
      if (!extrinsics) {
        warn(
            fmt::format("tf does not relate '{}' to '{}', so the colour is not tracked by, and may "
                        "be out of place on the mesh",
                        color.frame, depth_.frame));
      }
    } else if (!extrinsics && (size == size_of(camera) || !options.color_topic.empty())) {
      color_setting = describe_color(size);
      warn(
          fmt::format("{} has no camera_info, so it is taken to line up with the depth; if not, "
                      "give --unregistered-color",
                      color.topic->name));
    } else {
      warn(
          fmt::format("{} has no camera_info for its size and is from another place than the "
                      "depth, so there is no colour",
                      color.topic->name));
      return;
    }
    color_stamps_.emplace(bag_, *color.topic);
    lacks_color_ = std::vector<std::atomic<bool>>(selected.size());
  }

  /// A robot's tf has its best estimate, so that comes before any topic of odometry.
  const Topic* choose_odometry() {
    std::vector<const Topic*> choices;
    for (const Topic& topic : bag_.topics()) {
      if (is_dynamic_tf(topic) && !tree_.moving_ancestor(depth_.frame).empty()) return &topic;
      if (topic.type == "nav_msgs/Odometry" && has_transforms(topic)) choices.push_back(&topic);
    }
    if (choices.size() > 1)
      warn("there are several topics of odometry; give --odometry one of them");
    if (choices.size() != 1) return nullptr;
    try {
      static_cast<void>(poses_in(*choices[0]));
      return choices[0];
    } catch (const BadFile& error) {
      whole.warnings.push_back(fmt::format("the odometry is not used: {}", error.what()));
      return nullptr;
    }
  }

  [[nodiscard]] PoseBatches poses_in(const Topic& topic) const {
    return [stream = PoseStream(bag_, topic, tree_, depth_.frame),
            alive = weak_from_this().lock()]() mutable { return stream.next(); };
  }

  FrameFile read_depth(std::size_t position, void* pixels) const override {
    constexpr std::int64_t kMicrosecond = 1000;
    const std::size_t index = selected[position].index;
    const ImageMessage message = read_image(bag_, *depth_.topic, index);
    store_depth(message.name, decode_image(message), camera, whole.depth_scale, has_float_depth,
                pixels);
    const std::int64_t stamp = depth_stamps_.stamp(index);
    return {to_seconds(stamp), bag_.path(), index,
            stamp % kMicrosecond != 0 ? stamp_text(stamp) : ""};
  }

  [[nodiscard]] std::optional<TimedColor> read_color(std::size_t position) const override {
    const std::optional<std::size_t> index =
        color_stamps_->partner_of(depth_stamps_, selected[position].index);
    lacks_color_[position] = !index;
    if (!index) return std::nullopt;
    return TimedColor{upright_color(decode_image(read_image(bag_, color_stamps_->topic(), *index))),
                      bag_.path(), to_seconds(color_stamps_->stamp(*index))};
  }

  Bag bag_;
  BagTopics topics_{bag_};
  ImageTopic depth_;
  StampedImages depth_stamps_;
  TransformTree tree_;
  std::optional<StampedImages> color_stamps_;
  mutable std::vector<std::atomic<bool>> lacks_color_;  // It has an entry for each selected frame.
  const Topic* odometry_ = nullptr;
};

}  // namespace

std::shared_ptr<OpenRecording> open_bag_recording(const std::filesystem::path& path,
                                                  const SequenceOptions& options) {
  return std::make_shared<BagRecording>(path, options);
}

}  // namespace saccade::detail

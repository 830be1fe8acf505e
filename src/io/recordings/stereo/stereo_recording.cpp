#include "io/recordings/stereo/stereo_recording.hpp"

#include <algorithm>

#include "io/recordings/frame_queue.hpp"
#include "io/recordings/stereo/synchronisation.hpp"
#include "saccade/odometry.hpp"
#include "stereo/rig.hpp"

namespace saccade::detail {
namespace {

// In a map, a wrong depth costs more than a hole, which another frame fills.
constexpr int kMinMappedConfidence = 48;

void check_pair_size(const std::filesystem::path& frame, const GreyPair& images) {
  if (images.a.width() == images.b.width() && images.a.height() == images.b.height()) return;
  throw file_error(frame, "the left image is {}x{} and the right is {}x{}; they must have one size",
                   images.a.width(), images.a.height(), images.b.width(), images.b.height());
}

}  // namespace

/// Matches each pair on the caller's thread, while other threads decode the next.
class StereoRecording::DepthPass final : public FramePass {
 public:
  explicit DepthPass(std::shared_ptr<const StereoRecording> recording)
      : recording_(std::move(recording)) {}

  bool empty() override { return pairs_->empty(); }

  const SequenceFrame& front() override {
    if (!frame_) frame_ = match(pairs_->front());
    return *frame_;
  }

  void pop() override {
    frame_.reset();
    pairs_->pop();
  }

 private:
  SequenceFrame match(SequenceFrame frame) {
    StereoPair pair = recording_->pair_of(frame);
    if (!is_rectified(recording_->rig_)) pair = rectifier_.rectify(pair.left, pair.right);
    if (recording_->options.color) add_left_color(frame, pair.left);
    if (recording_->keeps_depth_on_device_) {
      const StereoDepth depth = matcher_.depth(pair.left, pair.right, rectifier_.rig());
      frame.depth = DepthView(depth.metres);
      frame.storage = depth.storage;
      return frame;
    }
    const StereoRig& rig = rectifier_.rig();
    const Disparity disparity = matcher_.match(pair.left, pair.right);
    const auto metres = std::make_shared<Image<float>>(pair.left.width, pair.left.height);
    const auto focal_baseline = static_cast<float>(rig.left.fx * baseline_of(rig));
    std::transform(disparity.pixels.data, disparity.pixels.data + metres->size(), metres->begin(),
                   [&, offset = rig.right.cx - rig.left.cx](float pixels) {
                     return pixels + offset > 0 ? focal_baseline / (pixels + offset) : 0;
                   });
    recording_->filter().apply(recording_->whole.frames[frame.index], metres->data());
    frame.depth = DepthView(metres->view());
    frame.storage = metres;
    return frame;
  }

  /// Colour that would have to be rectified is replaced by the rectified grey.
  void add_left_color(SequenceFrame& frame, const ImageView<std::uint8_t>& grey) const {
    if (frame.color_image) return;
    Image<Rgb> image(grey.width, grey.height);
    std::transform(grey.data, grey.data + image.size(), image.begin(), [](std::uint8_t level) {
      return Rgb{level, level, level};
    });
    add_color(frame, std::move(image), frame.path, recording_->color().value());
  }

  std::shared_ptr<const StereoRecording> recording_;
  Device device_ = recording_->options.device ? *recording_->options.device : Device();
  StereoRectifier rectifier_{device_, recording_->rig_};
  StereoMatcher matcher_{device_,
                         {.max_disparity = recording_->options.max_disparity,
                          .min_confidence = kMinMappedConfidence,
                          .check_images = false}};
  std::shared_ptr<FramePass> pairs_ =
      recording_->begin_pairs(recording_->options.color && is_rectified(recording_->rig_));
  std::optional<SequenceFrame> frame_;
};

std::shared_ptr<StereoRecording> StereoRecording::try_to_open(const std::filesystem::path& path,
                                                              const SequenceOptions& options) {
  const bool names_topics = !options.left_topic.empty() || !options.right_topic.empty();
  std::optional<StereoSource> source = names_topics ? std::nullopt : read_stereo_folder(path);
  if (!source) source = read_stereo_bag(path, options);
  return source ? std::make_shared<StereoRecording>(path, *std::move(source), options) : nullptr;
}

std::shared_ptr<StereoRecording> StereoRecording::open(const std::filesystem::path& path,
                                                       const SequenceOptions& options) {
  check_sequence_options(options);
  if (auto recording = try_to_open(path, options)) return recording;
  if (!is_file(path) && !is_folder(path)) throw file_error(path, "there is no such file or folder");
  throw file_error(
      path,
      "no stereo recording here: expected KITTI's or EuRoC's layout, the folders left/ "
      "and right/, or a bag with such topics, which --left-topic and --right-topic name");
}

StereoRecording::StereoRecording(const std::filesystem::path& path, StereoSource source,
                                 const SequenceOptions& given)
    : source_(std::move(source)) {
  if (given.camera || given.distortion || given.depth_scale) {
    throw file_error<InvalidArgument>(
        path, "this is a stereo recording, which has no one camera or depth scale; give --rig");
  }
  options = given;
  whole = source_.recording;
  whole.depth_scale = 1;
  has_float_depth = true;
  select_frames(path);
  const GreyPair first = source_.read_pair(selected[0].index);
  check_pair_size(selected[0].path, first);
  const FrameSize size{first.a.width(), first.a.height()};
  const std::optional<StereoRig> known = options.rig ? options.rig : source_.read_rig(size);
  if (!known)
    throw file_error<InvalidArgument>(path, "nothing here tells the stereo rig; give --rig FILE");
  rig_ = *known;
  for (Camera* side : {&rig_.left, &rig_.right}) {
    if (size_of(*side) == FrameSize{})
      std::tie(side->width, side->height) = std::pair(size.width, size.height);
  }
  check_rig_size(rig_, first.a.view());
  const Rectification rectification = plan_rectification(rig_);
  rectified_ = rectification.rig;
  whole.posed_from_camera = inverse(rectification.rectified_from_camera[0]);
  camera = rectified_.left;
  whole.trusts_odometry = true;
  set_filter(size);
  if (std::string doubt = check_stereo_frames(path, source_, selected, rig_, options.max_disparity);
      !doubt.empty())
    whole.warnings.push_back(std::move(doubt));
}

std::size_t StereoRecording::image_bytes() const {
  return 2 * FrameBuffers::aligned(size_of(camera).pixels() / 2 + 1);
}

std::shared_ptr<FramePass> StereoRecording::begin_pairs(bool with_color) const {
  return std::make_shared<FrameQueue>(
      FrameQueue::Source{.frame_count = selected.size(),
                         .frame_pixels = image_bytes(),
                         .device = options.device,
                         .decode =
                             [this, with_color, alive = shared_from_this()](
                                 std::size_t position, const FrameBuffer& buffer) {
                               return decode(position, buffer, with_color);
                             }},
      decoding_threads(options.threads));
}

SequenceFrame StereoRecording::decode(std::size_t position, const FrameBuffer& buffer,
                                      bool with_color) const {
  const FrameFile& file = selected[position];
  const GreyPair images = source_.read_pair(file.index);
  check_pair_size(file.path, images);
  check_frame_size(file.path, {images.a.width(), images.a.height()}, camera);
  auto* bytes = reinterpret_cast<std::uint8_t*>(buffer.get());
  std::ranges::copy(images.a, bytes);
  std::ranges::copy(images.b, bytes + image_bytes());
  SequenceFrame frame = describe_frame(file, buffer);
  if (with_color) add_color(frame, source_.read_left_color(file.index), file.path, color().value());
  return frame;
}

StereoPair StereoRecording::pair_of(const SequenceFrame& frame) const {
  const auto* bytes = static_cast<const std::uint8_t*>(frame.storage.get());
  return {{bytes, camera.width, camera.height},
          {bytes + image_bytes(), camera.width, camera.height},
          frame.storage};
}

std::shared_ptr<FramePass> StereoRecording::begin() {
  return std::make_shared<DepthPass>(std::static_pointer_cast<StereoRecording>(shared_from_this()));
}

std::optional<SequenceColor> StereoRecording::color() const {
  return SequenceColor{.camera = camera, .registered = true};
}

PoseBatches StereoRecording::odometry() const {
  const auto odometry =
      std::make_shared<StereoOdometry>(options.device ? *options.device : Device(), rig_);
  return [this, odometry, pairs = begin_pairs(), last = OdometryResult{},
          world_from_segment = Pose{}]() mutable {
    for (; !pairs->empty(); pairs->pop()) {
      const StereoPair pair = pair_of(pairs->front());
      const OdometryResult result = odometry->process(pair.left, pair.right);
      if (!result) continue;
      // A new segment comes after a gap, across which no step is taken.
      if (result.segment != last.segment)
        world_from_segment = world_from_segment * last.world_from_camera;
      last = result;
      const StampedPose pose{
          pairs->front().timestamp,
          world_from_segment * result.world_from_camera * whole.posed_from_camera};
      pairs->pop();
      return Trajectory{pose};
    }
    return Trajectory{};
  };
}

}  // namespace saccade::detail

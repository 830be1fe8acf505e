// The frames of a video or of a folder of stills, one after another.
#include <algorithm>
#include <array>

#include "imgproc/grey.hpp"
#include "io/text/folder_listing.hpp"
#include "io/video/frame_format.hpp"
#include "io/video/video_decoder.hpp"
#include "saccade/video.hpp"

namespace saccade {
namespace detail {

FrameFormat format_of(const FrameView& frame) {
  const char* const pixels = std::array{"8-bit", "16-bit", "float"}[frame.index()];
  return std::visit(
      [pixels](const auto& view) {
        return FrameFormat{view.width, view.height, pixels};
      },
      frame);
}

void check_alike(const std::filesystem::path& first_path, const FrameFormat& first,
                 const std::filesystem::path& second_path, const FrameFormat& second) {
  if (first != second) {
    throw file_error(
        second_path,
        "this frame is {}x{} and {}, but {} is {}x{} and {}; frames must have one size and depth",
        second.width, second.height, second.pixels, first_path.string(), first.width, first.height,
        first.pixels);
  }
}

}  // namespace detail

class VideoReader::Impl {
 public:
  explicit Impl(const std::filesystem::path& path) {
    if (!detail::is_folder(path)) {
      facts_ = video_.emplace(path).facts();
      return;
    }
    stills_ = detail::list_images(path);
    if (stills_.empty()) {
      throw detail::file_error(path, "there are no PNG, JPEG, TIFF or other frames in this folder");
    }
    facts_.expected_frames = stills_.size();
  }

  [[nodiscard]] const detail::VideoFacts& facts() const { return facts_; }

  std::optional<Image<Rgb>> read_color() {
    if (video_ && video_->read(color_)) return std::exchange(color_, {});
    if (next_still_ == stills_.size()) return std::nullopt;
    Image<Rgb> frame = saccade::read_color(stills_[next_still_]);
    accept_still({frame.width(), frame.height(), "8-bit"});
    return frame;
  }

  std::optional<GreyImage> read_grey() {
    if (video_ && video_->read(color_)) {
      Image<std::uint8_t> grey(color_.width(), color_.height());
      std::ranges::transform(color_, grey.begin(), detail::to_grey);
      return grey;
    }
    if (next_still_ == stills_.size()) return std::nullopt;
    GreyImage frame = read_grey_full_depth(stills_[next_still_]);
    accept_still(detail::format_of(view_of(frame)));
    return frame;
  }

 private:
  void accept_still(const detail::FrameFormat& format) {
    if (next_still_ > 0) {
      detail::check_alike(stills_[next_still_ - 1], last_format_, stills_[next_still_], format);
    }
    last_format_ = format;
    ++next_still_;
  }

  detail::VideoFacts facts_;
  std::optional<detail::VideoDecoder> video_;
  Image<Rgb> color_;
  std::vector<std::filesystem::path> stills_;
  std::size_t next_still_ = 0;
  detail::FrameFormat last_format_;
};

VideoReader::VideoReader(const std::filesystem::path& path) : impl_(std::make_unique<Impl>(path)) {}
VideoReader::VideoReader(VideoReader&& other) noexcept = default;
VideoReader& VideoReader::operator=(VideoReader&& other) noexcept = default;
VideoReader::~VideoReader() = default;

double VideoReader::frames_per_second() const { return impl_->facts().frames_per_second; }
double VideoReader::pixel_aspect() const { return impl_->facts().pixel_aspect; }
std::size_t VideoReader::expected_frames() const { return impl_->facts().expected_frames; }
std::optional<Image<Rgb>> VideoReader::read_color() { return impl_->read_color(); }
std::optional<GreyImage> VideoReader::read_grey() { return impl_->read_grey(); }

}  // namespace saccade

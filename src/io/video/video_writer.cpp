// Encodes frames by piping them to ffmpeg.
#include <algorithm>
#include <cmath>
#include <vector>

#include "core/checks.hpp"
#include "imgproc/views.hpp"
#include "io/video/encoder.hpp"
#include "platform/output_file.hpp"
#include "saccade/video.hpp"

namespace saccade {

class VideoWriter::Impl {
 public:
  Impl(const std::filesystem::path& path, int width, int height, double frames_per_second,
       double pixel_aspect)
      : path_(path), width_(width), height_(height), file_(path, path.extension().string()) {
    detail::check_image_size(width, height, "video");
    for (const auto& [name, value] :
         {std::pair("frames_per_second", frames_per_second), {"pixel_aspect", pixel_aspect}}) {
      if (!std::isnormal(value) || value < 0)
        throw InvalidArgument(fmt::format("{} is {}; give a number above 0", name, value));
    }
    // The matrix is named because players would guess it from the size.
    ffmpeg_ = detail::start_encoder(
        path_, file_,
        {"-f", "rawvideo", "-pixel_format", "rgb24", "-video_size",
         fmt::format("{}x{}", width, height), "-framerate", fmt::format("{}", frames_per_second),
         "-i", "pipe:0", "-vf",
         fmt::format("pad=ceil(iw/2)*2:ceil(ih/2)*2,setsar={}:max=10000", pixel_aspect),
         "-colorspace", "smpte170m"});
  }

  template <class Pixel>
  void write(const ImageView<Pixel>& frame) {
    check_unfinished();
    detail::check_image(frame, "frame", Backend::cpu);
    if (frame.width != width_ || frame.height != height_) {
      throw detail::file_error<InvalidArgument>(path_, "a frame is {}x{}, but the video is {}x{}",
                                                frame.width, frame.height, width_, height_);
    }
    pixels_.resize(static_cast<std::size_t>(width_) * height_);
    auto next = pixels_.begin();
    for (int y = 0; y < height_; ++y) {
      const Pixel* row = detail::row_of(frame, y);
      next = std::transform(row, row + width_, next, [](Pixel pixel) { return to_color(pixel); });
    }
    has_frames_ = true;
    if (!ffmpeg_->write(
            {reinterpret_cast<const char*>(pixels_.data()), sizeof(Rgb) * pixels_.size()})) {
      detail::fail_to_encode(path_, file_, ffmpeg_->finish());
    }
  }

  void finish() {
    check_unfinished();
    if (!has_frames_) {
      throw detail::file_error<InvalidArgument>(path_, "a video needs at least one frame");
    }
    if (const detail::ChildProcess::Ending ending = ffmpeg_->finish(); !ending.succeeded) {
      detail::fail_to_encode(path_, file_, ending);
    }
    file_.commit();
    finished_ = true;
  }

 private:
  static Rgb to_color(Rgb color) { return color; }
  static Rgb to_color(std::uint8_t grey) { return {grey, grey, grey}; }

  void check_unfinished() const {
    if (finished_) {
      throw detail::file_error<InvalidArgument>(path_, "the video has been finished already");
    }
  }

  std::filesystem::path path_;
  int width_;
  int height_;
  detail::OutputFile file_;
  std::unique_ptr<detail::ChildProcess> ffmpeg_;
  std::vector<Rgb> pixels_;
  bool has_frames_ = false;
  bool finished_ = false;
};

VideoWriter::VideoWriter(const std::filesystem::path& path, int width, int height,
                         double frames_per_second, double pixel_aspect)
    : impl_(std::make_unique<Impl>(path, width, height, frames_per_second, pixel_aspect)) {}
VideoWriter::VideoWriter(VideoWriter&& other) noexcept = default;
VideoWriter& VideoWriter::operator=(VideoWriter&& other) noexcept = default;
VideoWriter::~VideoWriter() = default;

void VideoWriter::write(const ImageView<Rgb>& frame) { impl_->write(frame); }
void VideoWriter::write(const ImageView<std::uint8_t>& frame) { impl_->write(frame); }
void VideoWriter::finish() { impl_->finish(); }

}  // namespace saccade

#include "io/recordings/layouts/video_color.hpp"

#include <map>
#include <mutex>

#include "io/video/video_decoder.hpp"

namespace saccade::detail {
namespace {

/// A video is decoded in order, but the threads ask for its frames a little out of it. So those
/// that one thread passes are kept for the others, and only a new pass starts the video again.
class VideoColorReader final : public FrameReader {
 public:
  [[nodiscard]] Image<Rgb> read_color(const std::filesystem::path& file,
                                      const FrameFile& frame) const override {
    // No more threads than this decode by default.
    constexpr std::size_t kMaxKept = 16;
    const auto wanted = static_cast<std::size_t>(frame.timestamp);
    const std::lock_guard lock(mutex_);
    if (auto kept = kept_.extract(wanted)) return std::move(kept.mapped());
    if (!decoder_ || wanted < next_) {
      kept_.clear();
      next_ = 0;
      decoder_.emplace(file, Turning::as_stored);
    }
    for (Image<Rgb> image; decoder_->read(image);) {
      if (next_++ == wanted) return image;
      if (wanted - next_ >= kMaxKept) continue;
      kept_[next_ - 1] = std::exchange(image, {});
      if (kept_.size() > kMaxKept) kept_.erase(kept_.begin());
    }
    throw file_error(file, "the video ends after {} frames, before the depth does", next_);
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<VideoDecoder> decoder_;
  mutable std::size_t next_ = 0;
  mutable std::map<std::size_t, Image<Rgb>> kept_;
};

}  // namespace

void use_video_color(const std::filesystem::path& video, Recording& recording) {
  // Files that are counted from 0 keep their numbers when some have been deleted.
  constexpr double kMostFrames = 1e7;
  if (recording.frames.back().timestamp > kMostFrames) return;
  recording.reader = std::make_shared<VideoColorReader>();
  recording.find_color = [video](const Recording::Frames& frames) {
    return Paths(frames.size(), video);
  };
}

}  // namespace saccade::detail

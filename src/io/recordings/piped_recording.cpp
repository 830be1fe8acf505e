// Frames from a pipe. Each is read when it is asked for, so its pose never waits for the next.
#include <algorithm>
#include <cmath>
#include <exception>
#include <system_error>
#include <utility>

#include "core/limits.hpp"
#include "io/recordings/layouts/slambench_raw.hpp"
#include "io/recordings/open_recording.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"
#include "platform/pipe_reader.hpp"

namespace saccade::detail {
namespace {

constexpr std::size_t kLongestLine = 128;
constexpr std::string_view kLineForm = "a line of 'depth WIDTH HEIGHT [TIMESTAMP]'";

enum class Framing {
  lines,  ///< A line of text before each image.
  bare,   ///< Nothing but depth, at the camera's size.
  raw,    ///< SLAMBench's records.
};

class PipedRecording final : public OpenRecording, public FramePass {
 public:
  PipedRecording(const std::filesystem::path& path, const SequenceOptions& given)
      : pipe_(path, given.stop_waiting) {
    options = given;
    whole.layout = "pipe";
    whole.depth_scale = options.depth_scale.value_or(whole.depth_scale);
    if (!options.camera) {
      throw file_error<InvalidArgument>(
          pipe_.name(), "a pipe does not tell the camera; give --camera fx,fy,cx,cy");
    }
    choose_framing();
    if (!read_selected_frame()) {
      throw file_error(pipe_.name(), "it ended after {} whole frames, with none selected", count_);
    }
  }

  std::shared_ptr<FramePass> begin() override { return {shared_from_this(), this}; }

  [[nodiscard]] std::optional<SequenceColor> color() const override {
    if (color_size_ == FrameSize{}) {
      return std::nullopt;
    }
    SequenceColor color = describe_color(color_size_);
    color.frames_without = frames_without_color_;
    return color;
  }

  bool empty() override {
    if (!frame_ && !failure_ && !ended_) {
      try {
        ended_ = !read_selected_frame();
      } catch (const Error&) {
        // There is no finding the next frame's start.
        failure_ = std::current_exception();
        ended_ = true;
      }
    }
    return !frame_ && !failure_;
  }

  const SequenceFrame& front() override {
    if (!empty() && failure_) {
      std::rethrow_exception(failure_);
    }
    return frame_.value();
  }

  void pop() override {
    static_cast<void>(empty());
    frame_.reset();
    failure_ = nullptr;
  }

 private:
  void choose_framing() {
    const std::string_view start = pipe_.peek(kRawHeaderBytes);
    const FrameSize given = size_of(*options.camera);
    const std::optional<FrameSize> raw_size = parse_raw_header(start);
    if (start.empty() || start.starts_with("depth ") || start.starts_with("color ")) {
      framing_ = Framing::lines;
    } else if (raw_size && (given == FrameSize{} || given == raw_size)) {
      framing_ = Framing::raw;
      raw_format_ = {checked_size(raw_size->width, raw_size->height)};
      const std::size_t offset = raw_format_.telling_offset();
      const std::string_view ahead = pipe_.peek(offset + kRawHeaderBytes);
      raw_format_.decide_color(ahead.substr(std::min(offset, ahead.size())));
    } else if (given != FrameSize{}) {
      framing_ = Framing::bare;
    } else {
      throw file_error(pipe_.name(),
                       "start each frame with {}, or give --frame-size for bare 16-bit pixels",
                       kLineForm);
    }
  }

  bool read_selected_frame() {
    const auto& [first, end, step] = options.frames;
    while (count_ < end && !pipe_.peek(1).empty()) {
      incoming_ = {static_cast<double>(count_), pipe_.name(), count_};
      has_color_ = false;
      if (!read_images()) {
        if (!pipe_.was_stopped()) {
          warn(fmt::format("it ended within frame {}, which is skipped", count_));
        }
        return false;
      }
      check_order();
      if (count_++ >= first && (incoming_.index - first) % step == 0) {
        frame_ = make_frame(incoming_, std::exchange(depth_, nullptr));
        frames_without_color_ += has_color_ ? 0 : 1;
        if (options.color && has_color_) {
          add_color(*frame_, std::exchange(color_, {}), pipe_.name(), describe_color(color_size_));
        }
        return true;
      }
    }
    return false;
  }

  /// This and the next four return false if the pipe ends within the frame.
  bool read_images() {
    if (framing_ == Framing::bare) {
      return read_depth(size_of(*options.camera));
    }
    if (framing_ == Framing::raw) {
      return read_raw_header() && read_depth(raw_format_.size) &&
             (!raw_format_.has_color || (read_raw_header() && read_color(raw_format_.size)));
    }
    return read_announced_images();
  }

  bool read_announced_images() {
    for (;;) {
      const std::string line = pipe_.read_line(kLongestLine);
      if (!line.ends_with('\n') && line.size() < kLongestLine) {
        return false;
      }
      std::string_view text = line;
      const std::vector<std::string_view> fields = split_fields(take_line(text));
      const auto number = [&](std::size_t field) {
        return parse_number(fields[field]).value_or(NAN);
      };
      const bool is_color = line.starts_with("color ") && !has_color_;
      if (!(is_color || line.starts_with("depth ")) || fields.size() < 3 || fields.size() > 4 ||
          !line.ends_with('\n') || (fields.size() == 4 && !std::isfinite(number(3)))) {
        throw file_error(pipe_.name(),
                         "frame {}: expected {}; check it, and that the image before it had "
                         "2 bytes a pixel for depth, or 3 for colour",
                         count_, kLineForm);
      }
      const FrameSize size = checked_size(number(1), number(2));
      if (!is_color) {
        incoming_.timestamp = fields.size() == 4 ? number(3) : incoming_.timestamp;
        return read_depth(size);
      }
      if (!read_color(size)) {
        return false;
      }
    }
  }

  bool read_raw_header() {
    std::string header(kRawHeaderBytes, '\0');
    if (!pipe_.read(header.data(), header.size())) {
      return false;
    }
    raw_format_.check_header(header, incoming_);
    return true;
  }

  bool read_depth(FrameSize size) {
    if (!buffers_) {
      choose_camera(pipe_.name(), pipe_.name(), checked_size(size.width, size.height));
      buffers_ = std::make_shared<FrameBuffers>(options.device, size.pixels(), 1);
    }
    check_frame_size(fmt::format("{}: frame {}", pipe_.name().string(), count_), size, camera);
    if (!depth_) {
      depth_ = buffers_->take();
    }
    return pipe_.read(depth_.get(), size.pixels() * sizeof(std::uint16_t));
  }

  bool read_color(FrameSize size) {
    if (size != FrameSize{color_.width(), color_.height()}) {
      color_ = Image<Rgb>(size.width, size.height);
    }
    color_size_ = size;
    has_color_ = true;
    return pipe_.read(color_.data(), color_.size() * sizeof(Rgb));
  }

  [[nodiscard]] FrameSize checked_size(double width, double height) const {
    for (const double side : {width, height}) {
      if (side < 1 || side != std::floor(side)) {
        throw file_error(pipe_.name(), "frame {}: a side is {}; give it in whole pixels", count_,
                         side);
      }
      if (side > kMaxDepthSide) {
        throw file_error<LimitExceeded>(pipe_.name(), "frame {} is {}x{}; the limit is {} a side",
                                        count_, width, height, kMaxDepthSide);
      }
    }
    return {static_cast<int>(width), static_cast<int>(height)};
  }

  void check_order() {
    if (incoming_.timestamp <= last_timestamp_ && !std::exchange(warned_of_order_, true)) {
      warn(fmt::format("frame {}: the timestamps are out of order; frames are taken as they come",
                       count_));
    }
    last_timestamp_ = incoming_.timestamp;
  }

  void warn(std::string_view message) {
    whole.warnings.push_back(fmt::format("{}: {}", pipe_.name().string(), message));
  }

  PipeReader pipe_;
  Framing framing_ = Framing::lines;
  RawFormat raw_format_;
  std::shared_ptr<FrameBuffers> buffers_;

  // The frame that is being read.
  FrameFile incoming_;
  FrameBuffer depth_;
  Image<Rgb> color_;
  bool has_color_ = false;

  // What front() gives.
  std::optional<SequenceFrame> frame_;
  std::exception_ptr failure_;
  bool ended_ = false;

  std::size_t count_ = 0;
  std::size_t frames_without_color_ = 0;
  FrameSize color_size_;
  double last_timestamp_ = -HUGE_VAL;
  bool warned_of_order_ = false;
};

}  // namespace

bool is_pipe(const std::filesystem::path& path) {
  std::error_code ignored;
  return path == "-" || path == "/dev/stdin" || std::filesystem::is_fifo(path, ignored);
}

std::shared_ptr<OpenRecording> open_piped_recording(const std::filesystem::path& path,
                                                    const SequenceOptions& options) {
  return std::make_shared<PipedRecording>(path == "/dev/stdin" ? "-" : path, options);
}

}  // namespace saccade::detail

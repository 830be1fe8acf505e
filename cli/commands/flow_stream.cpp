// `saccade flow` on a video or a folder of frames.
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <vector>

#include "commands/flow_job.hpp"
#include "commands/picture_series.hpp"
#include "commands/scan_files.hpp"
#include "commands/still_job.hpp"
#include "common/console.hpp"
#include "common/interrupt.hpp"
#include "draw/flow_pictures.hpp"
#include "io/text/text_table.hpp"
#include "io/video/frame_source.hpp"
#include "runtime/device_context.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

/// An output, and the extension of the files that it gets if it is a folder.
struct Output {
  std::filesystem::path path;
  std::string extension;
};

std::vector<Output> outputs_of(const FlowRequest& request) {
  std::vector<Output> outputs{{request.output, request.field_extension},
                              {request.needles, ".png"},
                              {request.color, ".png"},
                              {request.validity, ".png"}};
  std::erase_if(outputs, [](const Output& output) { return output.path.empty(); });
  return outputs;
}

void check_request(const FlowRequest& request) {
  if (detail::is_named_as_still(request.a) && detail::is_file(request.a)) {
    throw detail::file_error(request.a,
                             "this is one image; give two, or a video, or a folder of frames");
  }
  if (!request.truth.empty() || request.repeat > 1) {
    throw InvalidArgument("--truth and --repeat are for two images, not for a video or a folder");
  }
  if (is_named_as_video(request.output)) {
    throw detail::file_error(
        request.output, "-o names a folder for the fields; for a video, use --needles or --color");
  }
  std::set taken{resolved(request.a / "")};
  for (const auto& [path, extension] : outputs_of(request)) {
    const auto is_named = [name = path.string()](const char* end) {
      return detail::ends_with_in_any_case(name, end);
    };
    if (is_named(".png") || is_named(".svg") || is_named(".flo") || is_named(".gif")) {
      throw detail::file_error(path,
                               "one such file cannot hold every frame; name a folder, or for "
                               "pictures a video such as .mp4");
    }
    // Only .flo files can share a folder, since they replace no frame or picture.
    if (extension != ".flo" && !taken.insert(resolved(path / "")).second) {
      throw detail::file_error(path, "this is also the input or another output; choose a new name");
    }
  }
}

/// The flow that gets full length or colour. Unless it is given it follows the fastest, but falls
/// slowly, so that a video does not flicker, and not so low that a still scene shows its noise.
class Scale {
 public:
  explicit Scale(float given) : given_(given) {}

  float follow(float fastest) {
    constexpr float kFallPerFrame = 0.95F;
    constexpr float kLeastPixels = 1;
    last_ = std::max({fastest, kFallPerFrame * last_, kLeastPixels});
    return given_ > 0 ? given_ : last_;
  }

 private:
  float given_;
  float last_ = 0;
};

/// Drawing and encoding take far longer than the flow, so the threads share a batch of fields.
class StreamWriter {
 public:
  StreamWriter(const Device& device, const FlowRequest& request, const detail::FrameFormat& format,
               double frames_per_second)
      : request_(request),
        threads_(detail::DeviceContext::of(device)->pool()),
        batch_size_(std::clamp<std::size_t>(kBatchPixels / format.width / format.height, 1,
                                            device.threads())),
        map_(device, request.map),
        needles_(request.needles, format.width, format.height, frames_per_second),
        color_(request.color, format.width, format.height, frames_per_second),
        validity_(request.validity, format.width, format.height, frames_per_second) {}

  [[nodiscard]] const Magnitudes& magnitudes() const { return magnitudes_; }

  /// `field` starts from `frame`.
  void add(const FlowField& field, const detail::GreyFrame& frame) {
    Pending& next = batch_.emplace_back(Pending{copy_of(field)});
    if (needles_.wanted()) {
      const Needles needles = map_.compute(field);
      next.figure = detail::draw_needles(needles, needle_scale_.follow(needles.max_flow()),
                                         detail::to_8_bits(frame));
    }
    if (validity_.wanted()) {
      next.validity = {field.width(), field.height()};
      std::copy_n(field.validity().data, next.validity.size(), next.validity.data());
    }
    if (batch_.size() == batch_size_) {
      write_batch();
    }
  }

  void finish() {
    write_batch();
    for (PictureSeries* series : {&needles_, &color_, &validity_}) {
      series->finish();
    }
  }

 private:
  struct Pending {
    Image<FlowVector> field;
    Magnitudes magnitudes;
    float color_scale = 0;
    detail::Figure figure;
    Image<Rgb> needles;
    Image<Rgb> color;
    Image<std::uint8_t> validity;
  };

  /// Sixteen 1080p fields, which take about 500 MB with their pictures.
  static constexpr std::size_t kBatchPixels = std::size_t{16} * 1920 * 1080;

  void write_batch() {
    const int count = static_cast<int>(batch_.size());
    threads_.for_each(count, [&](int i) { batch_[i].magnitudes = magnitudes_of(batch_[i].field); });
    for (Pending& each : batch_) {
      magnitudes_.add(each.magnitudes);
      each.color_scale = color_scale_.follow(each.magnitudes.max);
    }
    threads_.for_each(count, [&](int i) { draw_and_save(written_ + i, batch_[i]); });
    for (const Pending& each : batch_) {
      needles_.append(each.needles);
      color_.append(each.color);
      validity_.append(each.validity);
    }
    written_ += count;
    batch_.clear();
  }

  void draw_and_save(std::size_t number, Pending& each) const {
    if (!request_.output.empty()) {
      write_flow(numbered_file(request_.output, number, request_.field_extension),
                 each.field.view());
    }
    each.needles = render(std::move(each.figure));
    if (color_.wanted()) {
      each.color = detail::draw_color_wheel(each.field, each.color_scale);
    }
    needles_.save(number, each.needles);
    color_.save(number, each.color);
    validity_.save(number, each.validity);
  }

  const FlowRequest& request_;
  detail::ThreadPool& threads_;
  std::size_t batch_size_;
  NeedleMap map_;
  PictureSeries needles_;
  PictureSeries color_;
  PictureSeries validity_;
  Scale needle_scale_{request_.map.max_flow};
  Scale color_scale_{request_.map.max_flow};
  std::vector<Pending> batch_;
  std::size_t written_ = 0;
  Magnitudes magnitudes_;
};

/// Empty at the end, and also at a bad frame or an interrupt, which it notes in `failure`.
std::optional<detail::GreyFrame> next_frame(detail::FrameSource& source,
                                            std::optional<Failure>& failure) {
  try {
    failure = pending_interrupt();
    return failure ? std::nullopt : source.next();
  } catch (const Error& error) {
    failure = to_failure(error);
    return std::nullopt;
  }
}

void report_outputs(const FlowRequest& request, std::size_t fields, Report& report) {
  StillFiles files;
  for (const auto& [path, extension] : outputs_of(request)) {
    files.others.push_back(path);
    if (const auto stale = numbered_file(path, fields, extension); detail::is_file(stale)) {
      print_warning(fmt::format("{} and any later files are from an earlier run", stale.string()));
    }
  }
  report.text += files.written();
}

}  // namespace

Report flow_of_stream(const Device& device, const FlowRequest& request) {
  check_request(request);
  detail::FrameSource source(request.a);
  std::optional<detail::GreyFrame> last = source.next();
  std::optional<detail::GreyFrame> frame = source.next();
  if (!last || !frame) {
    throw detail::file_error(request.a, "flow needs two frames, and this has {}",
                             last ? "one" : "none");
  }
  DenseFlow flow(device, request.flow);
  flow.next(detail::view_of(*last));
  const detail::FrameFormat format = detail::format_of(*last);
  if (!request.output.empty()) {
    make_output_folder(request.output);
  }
  defer_interrupts();
  StreamWriter writer(device, request, format, source.frames_per_second());

  Report report;
  std::vector<double> times;
  for (ProgressBar progress(source.expected_frames()); frame;
       frame = next_frame(source, report.failure)) {
    const Stopwatch stopwatch;
    const FlowField field = flow.next(detail::view_of(*frame));
    static_cast<void>(field.view());  // The time includes its way to the host.
    times.push_back(stopwatch.milliseconds());
    writer.add(field, *last);
    last = std::move(frame);
    progress.update(times.size() + 1);
  }
  writer.finish();

  report.milliseconds = median(times);
  report.json = {{"width", format.width},
                 {"height", format.height},
                 {"preset", to_string(request.flow.preset)},
                 {"frames", times.size() + 1},
                 {"fields", times.size()}};
  report.text = summary_line("fields", fmt::format("{}, from {} frames of {}x{}", times.size(),
                                                   times.size() + 1, format.width, format.height));
  report_magnitudes(writer.magnitudes(), report);
  report.text += time_line(device, report.milliseconds, static_cast<int>(times.size()));
  report_outputs(request, times.size(), report);
  return report;
}

}  // namespace saccade::cli

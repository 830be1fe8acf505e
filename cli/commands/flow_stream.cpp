// `saccade flow` on a video or a folder of frames.
#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <set>
#include <vector>

#include "commands/flow_job.hpp"
#include "commands/picture_series.hpp"
#include "commands/still_job.hpp"
#include "common/console.hpp"
#include "common/files.hpp"
#include "common/process.hpp"
#include "saccade/draw.hpp"
#include "saccade/io.hpp"
#include "saccade/video.hpp"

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
  if (is_still(request.a)) {
    throw bad_file(request.a, "this is one image; give two, or a video, or a folder of frames");
  }
  if (!request.truth.empty() || request.repeat > 1) {
    throw InvalidArgument("--truth and --repeat are for two images, not for a video or a folder");
  }
  if (is_named_as_video(request.output)) {
    throw bad_file(request.output,
                   "-o names a folder for the fields; for a video, use --needles or --color");
  }
  std::set taken{resolved(request.a / "")};
  for (const auto& [path, extension] : outputs_of(request)) {
    const auto is_named = [&name = path](const char* end) { return has_extension(name, end); };
    if (is_named(".png") || is_named(".svg") || is_named(".flo") || is_named(".gif")) {
      throw bad_file(path,
                     "one such file cannot hold every frame; name a folder, or for "
                     "pictures a video such as .mp4");
    }
    // Only .flo files can share a folder, since they replace no frame or picture.
    if (extension != ".flo" && !taken.insert(resolved(path / "")).second) {
      throw bad_file(path, "this is also the input or another output; choose a new name");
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

/// Calls `task` with each number under `count`, each on a thread of its own.
void run_side_by_side(int count, const std::function<void(int)>& task) {
  std::vector<std::future<void>> running;
  running.reserve(count);
  for (int i = 0; i < count; ++i) {
    running.push_back(std::async(i == 0 ? std::launch::deferred : std::launch::async, task, i));
  }
  for (std::future<void>& each : running) each.get();
}

/// Drawing and encoding take far longer than the flow, so the threads share a batch of fields.
class StreamWriter {
 public:
  StreamWriter(const Device& device, const FlowRequest& request, FrameSize size,
               const VideoReader& source)
      : request_(request),
        batch_size_(
            std::clamp<std::size_t>(kBatchPixels / size.width / size.height, 1, device.threads())),
        map_(device, request.map),
        needles_(request.needles, size.width, size.height, source),
        color_(request.color, size.width, size.height, source),
        validity_(request.validity, size.width, size.height, source) {}

  [[nodiscard]] const Magnitudes& magnitudes() const { return magnitudes_; }

  /// `field` starts from `frame`.
  void add(const FlowField& field, const GreyImage& frame) {
    Pending& next = batch_.emplace_back(Pending{copy_of(field)});
    if (needles_.wanted()) {
      const Needles needles = map_.compute(field);
      next.figure = draw_needles(needles, view_of(frame), needle_scale_.follow(needles.max_flow()));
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
    std::optional<Figure> figure;
    Image<Rgb> needles;
    Image<Rgb> color;
    Image<std::uint8_t> validity;
  };

  /// Sixteen 1080p fields, which take about 500 MB with their pictures.
  static constexpr std::size_t kBatchPixels = std::size_t{16} * 1920 * 1080;

  void write_batch() {
    const int count = static_cast<int>(batch_.size());
    run_side_by_side(count, [&](int i) { batch_[i].magnitudes = magnitudes_of(batch_[i].field); });
    for (Pending& each : batch_) {
      magnitudes_.add(each.magnitudes);
      each.color_scale = color_scale_.follow(each.magnitudes.max);
    }
    run_side_by_side(count, [&](int i) { draw_and_save(written_ + i, batch_[i]); });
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
    if (each.figure) {
      each.needles = std::exchange(each.figure, {})->image();
    }
    if (color_.wanted()) {
      each.color = draw_flow(each.field.view(), each.color_scale);
    }
    needles_.save(number, each.needles);
    color_.save(number, each.color);
    validity_.save(number, each.validity);
  }

  const FlowRequest& request_;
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

void report_outputs(const FlowRequest& request, std::size_t fields, Report& report) {
  StillFiles files;
  for (const auto& [path, extension] : outputs_of(request)) {
    files.others.push_back(path);
    if (const auto stale = numbered_file(path, fields, extension); is_file(stale)) {
      print_warning(fmt::format("{} and any later files are from an earlier run", stale.string()));
    }
  }
  report.text += files.written();
}

}  // namespace

Report flow_of_stream(const Device& device, const FlowRequest& request) {
  check_request(request);
  VideoReader source(request.a);
  std::optional<GreyImage> last = source.read_grey();
  std::optional<GreyImage> frame = source.read_grey();
  if (!last || !frame) {
    throw bad_file(request.a,
                   fmt::format("flow needs two frames, and this has {}", last ? "one" : "none"));
  }
  DenseFlow flow(device, request.flow);
  flow.next(view_of(*last));
  const FrameSize size = size_of(*last);
  if (!request.output.empty()) {
    make_output_folder(request.output);
  }
  defer_interrupts();
  StreamWriter writer(device, request, size, source);

  Report report;
  std::vector<double> times;
  // A GPU leaves the cores free to write one field while the next is decoded and computed.
  const auto launch = device.backend() == Backend::cpu ? std::launch::deferred : std::launch::async;
  std::future<void> writing;
  for (ProgressBar progress; frame; frame = next_frame(source, report.failure)) {
    FlowField field;
    times.push_back(time_of([&] {
      field = flow.next(view_of(*frame));
      static_cast<void>(field.view());  // The time includes its way to the host.
    }));
    if (writing.valid()) writing.get();
    writing =
        std::async(launch, [&writer, field, from = std::move(*last)] { writer.add(field, from); });
    last = std::move(frame);
    progress.update(times.size() + 1, source.expected_frames());
  }
  writing.get();
  writer.finish();

  report.milliseconds = median(times);
  report.json = {{"width", size.width},
                 {"height", size.height},
                 {"preset", to_string(request.flow.preset)},
                 {"frames", times.size() + 1},
                 {"fields", times.size()}};
  report.text = summary_line("fields", fmt::format("{}, from {} frames of {}x{}", times.size(),
                                                   times.size() + 1, size.width, size.height));
  report_magnitudes(writer.magnitudes(), report);
  report.text += time_line(device, report.milliseconds, static_cast<int>(times.size()));
  report_outputs(request, times.size(), report);
  return report;
}

}  // namespace saccade::cli

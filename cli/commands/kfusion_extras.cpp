#include "commands/kfusion_extras.hpp"

#include <fmt/core.h>

#include <bit>
#include <chrono>
#include <thread>

#include "saccade/io.hpp"

namespace saccade::cli {

Image<Rgb> join_renders(const Image<Rgb>& model, const Image<Rgb>& depth,
                        const Image<Rgb>& tracking) {
  const int width = depth.width();
  const int height = depth.height();
  Image<Rgb> joined(3 * width, height);
  int left = 0;
  for (const Image<Rgb>* part : {&model, &depth, &tracking}) {
    for (int y = 0; y < height && part->size() > 0; ++y) {
      const Rgb* row = &(*part)(0, y * part->height() / height);
      for (int x = 0; x < width; ++x) {
        joined(left + x, y) = row[x * part->width() / width];
      }
    }
    left += width;
  }
  return joined;
}

Extras::Extras(ExtrasRequest request, Slam& slam, const SlamOptions& options, const Camera& camera)
    : request_(std::move(request)),
      slam_(slam),
      options_(options),
      last_pose_(options.initial_pose) {
  if (request_.renders) {
    make_output_folder(*request_.renders);
  }
  if (request_.log) {
    log_.emplace(*request_.log)
        .write(
            "frame\tacquisition\tpreprocessing\ttracking\tintegration\traycasting\trendering\t"
            "computation\ttotal\tX\tY\tZ\ttracked\tintegrated\n");
  }
  if (request_.dump) {
    dump_.emplace(*request_.dump);
  }
  if (request_.video) {
    video_.emplace(*request_.video, 3 * camera.width, camera.height);
  }
}

bool Extras::wait_for_turn() {
  if (request_.frames_per_second > 0) {
    if (!first_offered_at_) first_offered_at_ = now_in_milliseconds();
    const double period = 1000.0 / request_.frames_per_second;
    const double early =
        period * static_cast<double>(offered_++) - (now_in_milliseconds() - *first_offered_at_);
    if (added_ > 0 && early <= -period) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(early));
  }
  acquisition_ = now_in_milliseconds() - waiting_since_;
  return true;
}

void Extras::add(const SequenceFrame& frame, const SlamResult& outcome) {
  const bool renders = request_.renders || video_ || request_.time_renders;
  log(outcome, renders ? render(frame) : 0);
  last_pose_ = outcome.world_from_camera;
  ++added_;
  waiting_since_ = now_in_milliseconds();
}

void Extras::finish() {
  if (log_) {
    log_->commit();
  }
  if (dump_ && options_.bounds && slam_.volume().memory_used() > 0) {
    static_assert(std::endian::native == std::endian::little);
    const std::vector<std::int16_t> grid =
        slam_.volume().dense_grid(*options_.bounds, request_.dump_resolution);
    dump_->write({reinterpret_cast<const char*>(grid.data()), std::span(grid).size_bytes()});
    dump_->commit();
  }
  if (video_ && added_ > 0) {
    video_->finish();
  }
}

double Extras::render(const SequenceFrame& frame) {
  const double start = now_in_milliseconds();
  std::optional<Image<Rgb>> model = slam_.render_model(request_.viewpoint, request_.light);
  const Image<Rgb> depth = render_depth(frame.depth, options_.min_depth, options_.max_depth);
  const Image<Rgb> tracking = slam_.render_tracking();
  const double milliseconds = now_in_milliseconds() - start;

  const auto save = [&](const char* name, const Image<Rgb>& image) {
    if (request_.renders) {
      write_png(*request_.renders / fmt::format("{}-{:06}.png", name, frame.index), image.view());
    }
  };
  if (model) {
    model_ = std::move(*model);
    save("model", model_);
  }
  save("depth", depth);
  save("tracking", tracking);
  if (video_) {
    video_->write(join_renders(model_, depth, tracking).view());
  }
  return milliseconds;
}

// As in SLAMBench, whose scoring script relies on it, a row has the position before its frame.
void Extras::log(const SlamResult& outcome, double rendering) {
  if (!log_) {
    return;
  }
  const auto [preprocess, track, integrate, raycast] = outcome.stage_times;
  const double computation = preprocess + track + integrate + raycast;
  std::string row = std::to_string(added_);
  for (const double milliseconds : {acquisition_, preprocess, track, integrate, raycast, rendering,
                                    computation, acquisition_ + computation + rendering}) {
    row += fmt::format("\t{:.6f}", milliseconds / 1000);
  }
  for (int axis = 0; axis < 3; ++axis) {
    row += fmt::format("\t{:.6f}",
                       last_pose_.translation[axis] - options_.initial_pose.translation[axis]);
  }
  log_->write(row + fmt::format("\t{:d}\t{:d}\n", outcome.status == TrackingStatus::tracked,
                                outcome.fused));
}

}  // namespace saccade::cli

// `saccade track`: points from one image to another, or through a video.
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "commands/still_commands.hpp"
#include "commands/still_job.hpp"
#include "common/console.hpp"
#include "common/files.hpp"
#include "common/process.hpp"
#include "saccade/draw.hpp"
#include "saccade/io.hpp"
#include "saccade/video.hpp"

namespace saccade::cli {
namespace {

Report track_pair(const Device& device, const TrackRequest& request) {
  if (!request.points.empty() && !request.mask.empty())
    throw InvalidArgument("--mask chooses corners, which --points replaces; give one of them");
  const StillFiles files{
      {request.a, request.b, request.points, request.mask}, request.output, {request.picture}};
  files.check();
  const GreyPair images = read_grey_pair(request.a, request.b);
  check_alike(request.a, images.a.view(), request.b, images.b.view());
  const Image<std::uint8_t> mask = read_mask_of(request.a, request.mask);
  std::vector<Point2> points =
      request.points.empty() ? std::vector<Point2>() : read_points(request.points);

  PointTracker tracker(device, request.options);
  Tracks tracks;
  const double milliseconds = median_time(request.repeat, [&] {
    if (request.points.empty()) points = tracker.detect(images.a.view(), mask.view());
    tracks = tracker.track(images.a.view(), images.b.view(), points);
  });
  PointMatches followed;
  std::string table = "x1,y1,x2,y2\n";
  for (std::size_t index = 0; index < points.size(); ++index) {
    if (tracks.tracked[index] == 0) continue;
    const Point2 from = points[index];
    const Point2 to = tracks.second[index];
    followed.points.push_back({from.x, from.y, to.x, to.y});
    table += fmt::format("{},{},{},{}\n", from.x, from.y, to.x, to.y);
  }
  write_together([&] {
    if (!request.output.empty()) write_file(request.output, table);
    if (!request.picture.empty())
      write_png(request.picture,
                draw_matches(images.a.view(), images.b.view(), followed.points).view());
  });
  return {.milliseconds = milliseconds,
          .json = {{"points", points.size()},
                   {"tracked", followed.points.size()},
                   {"mask", Json::array(tracks.tracked)}},
          .text = summary_line("tracked", fmt::format("{} of {} points", followed.points.size(),
                                                      points.size())) +
                  time_line(device, milliseconds, request.repeat) + files.written()};
}

Report track_stream(const Device& device, const TrackRequest& request) {
  if (is_still(request.a))
    throw bad_file(request.a, "this is one image; give two, or a video, or a folder of frames");
  if (!request.points.empty() || !request.picture.empty() || request.repeat > 1)
    throw InvalidArgument(
        "--points, --draw and --repeat are for two images, not for a video or a folder");
  const StillFiles files{{request.a, request.mask}, request.output};
  files.check();
  VideoReader source(request.a);
  const Image<std::uint8_t> mask =
      request.mask.empty() ? Image<std::uint8_t>() : read_grey(request.mask);
  PointTracker tracker(device, request.options);
  std::optional<PendingFile> table;
  if (!request.output.empty()) table.emplace(request.output).write("frame,id,x,y\n");
  defer_interrupts();

  Report report;
  std::vector<double> times;
  std::size_t points = 0;
  std::size_t steps = 0;
  ProgressBar progress;
  for (auto frame = source.read_grey(); frame; frame = next_frame(source, report.failure)) {
    Tracks tracks;
    times.push_back(time_of([&] { tracks = tracker.next(view_of(*frame), mask.view()); }));
    for (std::size_t index = 0; index < tracks.ids.size(); ++index) {
      ++(tracks.tracked[index] != 0 ? steps : points);
      const auto [x, y] = tracks.second[index];
      if (table)
        table->write(fmt::format("{},{},{},{}\n", times.size() - 1, tracks.ids[index], x, y));
    }
    progress.update(times.size(), source.expected_frames());
  }
  if (table) table->commit();
  report.milliseconds = median(times);
  report.json = {{"frames", times.size()}, {"points", points}, {"tracked", steps}};
  report.text =
      summary_line("tracked",
                   fmt::format("{} points through {} frames, each for {:.1f} on average", points,
                               times.size(), 1 + steps / std::max<double>(points, 1))) +
      time_line(device, report.milliseconds, static_cast<int>(times.size())) + files.written();
  return report;
}

}  // namespace

Report track_points(const Device& device, const TrackRequest& request) {
  return request.b.empty() ? track_stream(device, request) : track_pair(device, request);
}

Run define_track(const Flags& flags) {
  const auto request = std::make_shared<TrackRequest>();
  flags.path("A", "", "An image; or, with no B, a video or a folder of frames", request->a);
  flags.optional_argument("B", "The next frame", request->b);
  flags.path("-o,--output", "CSV", "Write rows of x1,y1,x2,y2, or for a video frame,id,x,y",
             request->output);
  flags.path("--mask", "PNG", "Points are allowed where this is not black", request->mask);
  PointTrackerOptions& options = request->options;
  flags.integer("--levels", "The pyramid's; each doubles the reach", options.levels);
  flags.number("--max-backward-error", "PX", "How near a point must return; 0 is off",
               options.max_backward_error);
  const Flags pair = flags.group("For two images");
  pair.path("--points", "CSV", "Rows of x,y to follow, in place of corners", request->points);
  pair.path("--draw", "PNG", "Write a picture of the tracks", request->picture);
  add_repeat_flag(pair, request->repeat);
  const Flags corners = flags.group("Corners");
  corners.integer("--max-points", "The most; 0 keeps all", options.max_points);
  corners.number("--quality", "SHARE", "Of the strongest's score", options.quality);
  corners.number("--spacing", "PX", "The least distance between them", options.spacing);
  corners.choice("--score", "What ranks them", options.score,
                 {{"shi-tomasi", CornerScore::shi_tomasi}, {"harris", CornerScore::harris}});
  corners.integer("--block-size", "The side that a score is summed over", options.block_size);
  corners.number("--harris-k", "X", "A higher one rejects more edges", options.harris_k);
  return {[request](const Device& device) { return track_points(device, *request); },
          [request] {
            return guess_core_seconds({request->a, request->b}, /*nanoseconds=*/3, request->repeat);
          }};
}

}  // namespace saccade::cli

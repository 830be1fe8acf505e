// Stitching's row: a sweep of the generated room.
#include "saccade/stitching.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bench/job.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {

void bench_stitching(const AddCase& add, BenchImages /*images*/) {
  const std::vector<Image<Rgb>> sweep = generate_sweep(960, 720, 5);
  std::vector<ImageView<Rgb>> views(sweep.size());
  std::ranges::transform(sweep, views.begin(), &Image<Rgb>::view);
  const auto measure_sweep = [&](const Device& device) {
    Stitcher stitcher(device);
    Mosaic mosaic;
    Json row = time_job([&] { mosaic = stitcher.stitch(views); });
    row["placed"] = mosaic.placed.size();
    return row;
  };
  const auto save = [&](const std::filesystem::path& folder) {
    for (std::size_t index = 0; index < views.size(); ++index) {
      write_png(folder / fmt::format("{}.png", index), views[index]);
    }
    return Json{{"images", views.size()}};
  };
  add({fmt::format("generated, {} of {}x{}", views.size(), views[0].width, views[0].height),
       measure_sweep, save});
}

}  // namespace saccade::cli

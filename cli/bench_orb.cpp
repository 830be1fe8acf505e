// ORB's rows: each image alone, and small ones as a batch too.
#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "bench_job.hpp"
#include "saccade/features.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

using Grey = Image<std::uint8_t>;

constexpr std::size_t kSmallPixels = 400'000;
constexpr int kBatchImages = 128;

/// Host to host, on `count` copies of the image.
Json measure(const Device& device, const OrbOptions& options, const Grey& image, int count) {
  Orb orb(device, options);
  int found = 0;
  const auto time_from = [&](std::uint8_t* memory) {
    std::vector<ImageView<std::uint8_t>> views;
    for (int copy = 0; copy < count; ++copy) {
      views.push_back({memory, image.width(), image.height()});
      memory = std::ranges::copy(image, memory).out;
    }
    return time_job([&] { found = orb.detect_batch(views).back().size(); });
  };
  const std::size_t bytes = image.size() * count;
  Json row = time_from(static_cast<std::uint8_t*>(device.allocate_pinned(bytes).get()));
  if (device.backend() != Backend::cpu) {
    row["pageable_milliseconds"] =
        time_from(std::vector<std::uint8_t>(bytes).data())["milliseconds"];
  }
  row["per_second"] = 1000 * count / row["milliseconds"].get<double>();
  row["features"] = found;
  return row;
}

}  // namespace

void bench_orb(const AddCase& add, BenchImages images) {
  for (const ImagePair& pair : images) {
    const bool is_small = pair.a.size() <= kSmallPixels;
    const OrbOptions options{.max_features = is_small ? 1000 : 2000};
    add({.input = pair.name,
         .measure = [&](const Device& device) { return measure(device, options, pair.a, 1); },
         .save =
             [&](const std::filesystem::path& folder) {
               write_png(folder / "image.png", pair.a.view());
               return Json{{"max_features", options.max_features}};
             }});
    if (is_small) {
      add({.input = fmt::format("{}, {} at once", pair.name, kBatchImages),
           .measure = [&](const Device& device) {
             return measure(device, options, pair.a, kBatchImages);
           }});
    }
  }
}

}  // namespace saccade::cli

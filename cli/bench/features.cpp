// The detectors' rows: each image alone, and for ORB small ones as a batch too.
#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "bench/job.hpp"
#include "commands/detector.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

using Grey = Image<std::uint8_t>;

constexpr std::size_t kSmallPixels = 400'000;
constexpr int kBatchImages = 128;

/// Host to host, on `count` copies of the image.
Json measure_copies(const Device& device, const DetectorOptions& options, const Grey& image,
                    int count) {
  Grey stack(image.width(), image.height() * count);
  for (int copy = 0; copy < count; ++copy)
    std::ranges::copy(image, &stack(0, copy * image.height()));
  Json row = measure(device,
                     [&](Placement placement) {
                       return detection_workload(device, placement, options, stack, count);
                     },
                     {Placement::pinned, Placement::pageable});
  row["per_second"] = 1000 * count / row.at("milliseconds").number();
  return row;
}

/// For OpenCV's detector, with that cap.
auto saving(const Grey& image, int max_features) {
  return [&image, max_features](const std::filesystem::path& folder) {
    write_png(folder / "image.png", image.view());
    return Json{{"max_features", max_features}};
  };
}

}  // namespace

Workload detection_workload(const Device& device, Placement placement,
                            const DetectorOptions& options, const Grey& stack, int count) {
  const PlacedBytes placed(device, placement, stack);
  const int height = stack.height() / count;
  std::vector<ImageView<std::uint8_t>> views(count, {placed.data, stack.width(), height});
  for (int copy = 0; copy < count; ++copy) views[copy].data += stack.size() / count * copy;
  const auto found = std::make_shared<int>();
  return {[detector = std::make_shared<Detector>(device, options), placed, views, found] {
            return *found = detector->detect_batch(views).back().size();
          },
          [found] {
            return Json{{"features", *found}};
          }};
}

void bench_orb(const AddCase& add, BenchImages images) {
  for (const ImagePair& pair : images) {
    const bool is_small = pair.a.size() <= kSmallPixels;
    const DetectorOptions options{.orb = {.max_features = is_small ? 1000 : 2000}};
    add({.input = pair.name,
         .measure =
             [&](const Device& device) { return measure_copies(device, options, pair.a, 1); },
         .save = saving(pair.a, options.orb.max_features)});
    if (is_small) {
      add({.input = fmt::format("{}, {} at once", pair.name, kBatchImages),
           .measure = [&](const Device& device) {
             return measure_copies(device, options, pair.a, kBatchImages);
           }});
    }
  }
}

// OpenCV's defaults are 3 layers on the CPU and 2 on CUDA. Its packages have no SURF to compare.
void bench_surf(const AddCase& add, BenchImages images) {
  for (const ImagePair& pair : images) {
    for (const int layers : {3, 2}) {
      const DetectorOptions options{.kind = FeatureKind::surf, .surf = {.layers = layers}};
      add({.input = fmt::format("{}, {} layers", pair.name, layers),
           .measure =
               [&](const Device& device) { return measure_copies(device, options, pair.a, 1); },
           .save = saving(pair.a, 2000)});
    }
  }
}

void bench_sift(const AddCase& add, BenchImages images) {
  for (const ImagePair& pair : images) {
    add({.input = pair.name,
         .measure =
             [&](const Device& device) {
               return measure_copies(device, {.kind = FeatureKind::sift}, pair.a, 1);
             },
         .save = saving(pair.a, 0)});
  }
}

}  // namespace saccade::cli

#include "jobs.hpp"

#include <algorithm>
#include <memory>

#include "bench/slam_input.hpp"
#include "saccade/io.hpp"
#include "saccade/slam.hpp"

namespace saccade::benchmarks {
namespace {

using Grey = Image<std::uint8_t>;

constexpr cli::Placement kPageable = cli::Placement::pageable;
constexpr float kRootOfTen = 3.1623F;
constexpr std::size_t kSlamFrames = 60;

/// Five by two mirrored copies, which hold ten times the keypoints and the same motion.
Grey read_tiled(const std::filesystem::path& path, bool tenfold) {
  Grey tile = read_grey(path);
  if (!tenfold) return tile;
  const auto fold = [](int at, int side) {
    return at / side % 2 == 0 ? at % side : side - 1 - at % side;
  };
  Grey tiled(5 * tile.width(), 2 * tile.height());
  for (int y = 0; y < tiled.height(); ++y) {
    for (int x = 0; x < tiled.width(); ++x) {
      tiled(x, y) = tile(fold(x, tile.width()), fold(y, tile.height()));
    }
  }
  return tiled;
}

/// By the nearest pixel, so that depth keeps its edges.
template <class Pixel>
Image<Pixel> enlarged(const ImageView<Pixel>& image, float factor) {
  Image<Pixel> large(static_cast<int>(factor * image.width),
                     static_cast<int>(factor * image.height));
  for (int y = 0; y < large.height(); ++y) {
    for (int x = 0; x < large.width(); ++x) {
      large(x, y) = image.data[static_cast<int>((y + 0.5F) / factor) * image.width +
                               static_cast<int>((x + 0.5F) / factor)];
    }
  }
  return large;
}

Job detection(const Inputs& inputs, const cli::DetectorOptions& options) {
  return [image = read_tiled(inputs.first_image, inputs.tenfold), options](const Device& device) {
    return cli::detection_workload(device, kPageable, options, image);
  };
}

Job orb(const Inputs& inputs) {
  return detection(inputs, {.orb = {.max_features = inputs.tenfold ? 20'000 : 2'000}});
}

Job sift(const Inputs& inputs) { return detection(inputs, {.kind = cli::FeatureKind::sift}); }

Job surf(const Inputs& inputs) {
  return detection(inputs, {.kind = cli::FeatureKind::surf, .surf = {.layers = 2}});
}

template <Metric kMetric, int kLength>
Job match(const Inputs& inputs) {
  return [sets = cli::DescriptorSets(kMetric, inputs.tenfold ? 100'000 : 10'000, kLength)](
             const Device& device) { return cli::match_workload(device, kPageable, sets); };
}

Job homography(const Inputs& inputs) {
  return [planted = scene::plant_matches({.count = inputs.tenfold ? 20'000 : 2'000})](
             const Device& device) {
    return cli::fit_workload(device, {&planted, 1});
  };
}

Job corners(const Inputs& inputs) {
  return [image = read_tiled(inputs.first_image, inputs.tenfold)](const Device& device) {
    return cli::corner_workload(device, kPageable, image);
  };
}

Job tracks(const Inputs& inputs) {
  return [pair = cli::with_small_motion({.a = read_tiled(inputs.first_image, inputs.tenfold)})](
             const Device& device) { return cli::track_workload(device, kPageable, pair); };
}

template <bool kIsAbsolute>
Job pose(const Inputs& inputs) {
  const scene::ViewRecipe recipe{.count = inputs.tenfold ? 20'000 : 2'000, .inlier_share = 0.25};
  return [views = scene::plant_views(recipe), camera = recipe.camera](const Device& device) {
    return cli::pose_workload(device, views, camera, kIsAbsolute);
  };
}

// Tiles would match each other, so these images are enlarged.
Job registration(const Inputs& inputs) {
  const auto read = [&](const std::filesystem::path& path) {
    return enlarged(read_grey(path).view(), inputs.tenfold ? kRootOfTen : 1);
  };
  return [pair = cli::ImagePair{.a = read(inputs.first_image), .b = read(inputs.second_image)}](
             const Device& device) { return cli::registration_workload(device, kPageable, pair); };
}

template <FlowPreset kPreset>
Job flow(const Inputs& inputs) {
  return [pair = cli::ImagePair{.a = read_tiled(inputs.first_image, inputs.tenfold),
                                .b = read_tiled(inputs.second_image, inputs.tenfold)}](
             const Device& device) { return cli::flow_workload(device, kPageable, pair, kPreset); };
}

Job needles(const Inputs& inputs) {
  const Grey image = read_tiled(inputs.first_image, inputs.tenfold);
  Image<FlowVector> field(image.width(), image.height());
  std::ranges::transform(image, field.begin(), [](float grey) {
    return FlowVector{grey / 16, 8 - grey / 16};
  });
  return [field = std::move(field)](const Device& device) {
    return cli::needles_workload(device, field.view());
  };
}

template <bool kWithColor>
Job slam(const Inputs& inputs) {
  const Device reader({.backend = Backend::cpu, .threads = 1});
  cli::SlamInput input = cli::load_recording(reader, inputs.recording, kSlamFrames, kWithColor);
  const float factor = inputs.tenfold ? kRootOfTen : 1;
  for (Image<std::uint16_t>& depth : input.frames) depth = enlarged(depth.view(), factor);
  Camera& camera = input.camera;
  camera.fx *= factor;
  camera.fy *= factor;
  camera.cx = factor * (camera.cx + 0.5F) - 0.5F;
  camera.cy = factor * (camera.cy + 0.5F) - 0.5F;
  camera.width = input.frames.front().width();
  camera.height = input.frames.front().height();
  return [input = std::move(input)](const Device& device) {
    return cli::slam_workload(device, input);
  };
}

}  // namespace

const std::map<std::string, Job (*)(const Inputs&)>& jobs() {
  static const std::map<std::string, Job (*)(const Inputs&)> all{
      {"slam", slam<false>},
      {"color", slam<true>},
      {"orb", orb},
      {"surf", surf},
      {"sift", sift},
      {"hamming", match<Metric::hamming, 32>},
      {"l2", match<Metric::l2, 64>},
      {"homography", homography},
      {"corners", corners},
      {"track", tracks},
      {"pose", pose<false>},
      {"pnp", pose<true>},
      {"register", registration},
      {"fast", flow<FlowPreset::fast>},
      {"balanced", flow<FlowPreset::balanced>},
      {"fine", flow<FlowPreset::fine>},
      {"needles", needles}};
  return all;
}

}  // namespace saccade::benchmarks

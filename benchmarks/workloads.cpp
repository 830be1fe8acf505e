#include "workloads.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>
#include <vector>

#include "saccade/saccade.hpp"
#include "scene/planted_matches.hpp"

namespace saccade::benchmarks {
namespace {

using Grey = Image<std::uint8_t>;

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

/// `call(job, input)` is the timed call, on a Job that is made from a device and the options.
template <class Job, class Input, class Options, class Function>
Workload workload(Input input, const Options& options, Function call) {
  return [input = std::make_shared<Input>(std::move(input)), options, call](const Device& device) {
    return [job = std::make_shared<Job>(device, options), input, call]() -> std::size_t {
      return call(*job, *input);
    };
  };
}

template <class Detector, class Options>
Workload detect(const Inputs& inputs, const Options& options) {
  return workload<Detector>(
      read_tiled(inputs.first_image, inputs.tenfold), options,
      [](Detector& detector, const Grey& image) { return detector.detect(image.view()).size(); });
}

Workload orb(const Inputs& inputs) {
  return detect<Orb>(inputs, OrbOptions{.max_features = inputs.tenfold ? 20'000 : 2'000});
}

Workload surf(const Inputs& inputs) { return detect<Surf>(inputs, SurfOptions{.layers = 2}); }

/// The train set is the queries with their first value changed.
template <class Value, int kLength, Metric kMetric>
Workload match(const Inputs& inputs) {
  const int count = inputs.tenfold ? 100'000 : 10'000;
  const int half = count * kLength;
  std::vector<Value> sets(std::size_t{2} * half);
  std::mt19937 random(1);
  for (int at = 0; at < half; ++at) {
    sets[at] = static_cast<Value>(random() % 256);
    sets[half + at] = at % kLength == 0 ? 0 : sets[at];
  }
  return workload<Matcher>(std::move(sets), MatcherOptions{},
                           [count, half](Matcher& matcher, const std::vector<Value>& values) {
                             const DescriptorView queries{values.data(), count, kLength, kMetric};
                             const DescriptorView train{&values[half], count, kLength, kMetric};
                             return matcher.match(queries, train).size();
                           });
}

Workload homography(const Inputs& inputs) {
  return workload<HomographyEstimator>(
      scene::plant_matches({.count = inputs.tenfold ? 20'000 : 2'000}).matches, HomographyOptions{},
      [](HomographyEstimator& estimator, const auto& matches) {
        return estimator.estimate(matches).inliers();
      });
}

// Tiles would match each other, so these images are enlarged.
Workload registration(const Inputs& inputs) {
  const auto read = [&](const std::filesystem::path& path) {
    return enlarged(read_grey(path).view(), inputs.tenfold ? kRootOfTen : 1);
  };
  return workload<Registration>(std::pair{read(inputs.first_image), read(inputs.second_image)},
                                RegistrationOptions{}, [](Registration& job, const auto& pair) {
                                  return job.align(pair.first.view(), pair.second.view()).inliers();
                                });
}

template <FlowPreset kPreset>
Workload flow(const Inputs& inputs) {
  return workload<DenseFlow>(std::pair{read_tiled(inputs.first_image, inputs.tenfold),
                                       read_tiled(inputs.second_image, inputs.tenfold)},
                             FlowOptions{.preset = kPreset}, [](DenseFlow& job, const auto& pair) {
                               const FlowField field =
                                   job.compute(pair.first.view(), pair.second.view());
                               return field.view().width * field.view().height;
                             });
}

Workload needles(const Inputs& inputs) {
  const Grey image = read_tiled(inputs.first_image, inputs.tenfold);
  Image<FlowVector> field(image.width(), image.height());
  std::ranges::transform(image, field.begin(), [](float grey) {
    return FlowVector{grey / 16, 8 - grey / 16};
  });
  return workload<NeedleMap>(std::move(field), NeedleOptions{}, [](NeedleMap& map, const auto& in) {
    return map.compute(in.view()).means().size();
  });
}

/// A call is the next frame. They are played forwards and backwards.
template <bool kWithColor>
Workload slam(const Inputs& inputs) {
  const float factor = inputs.tenfold ? kRootOfTen : 1;
  const Sequence sequence = open_sequence(
      inputs.recording, {.frames = {.end = kSlamFrames}, .threads = 1, .color = kWithColor});
  using Frames = std::vector<std::pair<Image<std::uint16_t>, SequenceFrame>>;
  const auto frames = std::make_shared<Frames>();
  for (const SequenceFrame& frame : sequence) {
    const ImageView<std::uint16_t> depth{static_cast<const std::uint16_t*>(frame.depth.data()),
                                         frame.depth.width(), frame.depth.height()};
    frames->emplace_back(enlarged(depth, factor), frame);
  }
  Camera camera = sequence.camera();
  camera.fx *= factor;
  camera.fy *= factor;
  camera.cx = factor * (camera.cx + 0.5F) - 0.5F;
  camera.cy = factor * (camera.cy + 0.5F) - 0.5F;
  camera.width = frames->front().first.width();
  camera.height = frames->front().first.height();
  return [frames, camera, scale = sequence.depth_scale()](const Device& device) {
    return [job = std::make_shared<Slam>(device, camera), frames, scale, calls = std::size_t{0},
            tracked = std::size_t{0}]() mutable {
      const std::size_t at = calls++ % (2 * frames->size());
      const auto& [depth, read] = (*frames)[std::min(at, 2 * frames->size() - 1 - at)];
      const SlamResult result = job->process({.depth = {depth.view(), scale}, .color = read.color});
      return tracked += result.status == TrackingStatus::tracked ? 1 : 0;
    };
  };
}

}  // namespace

const std::map<std::string, std::function<Workload(const Inputs&)>>& workloads() {
  static const std::map<std::string, std::function<Workload(const Inputs&)>> all{
      {"slam", slam<false>},
      {"color", slam<true>},
      {"orb", orb},
      {"surf", surf},
      {"hamming", match<std::uint8_t, 32, Metric::hamming>},
      {"l2", match<float, 64, Metric::l2>},
      {"homography", homography},
      {"register", registration},
      {"fast", flow<FlowPreset::fast>},
      {"balanced", flow<FlowPreset::balanced>},
      {"fine", flow<FlowPreset::fine>},
      {"needles", needles}};
  return all;
}

}  // namespace saccade::benchmarks

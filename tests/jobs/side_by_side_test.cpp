// Every job at once, each object in a thread of its own. `scripts/sanitize thread` runs this.
#include <future>
#include <latch>

#include "features/orb/pictures.hpp"
#include "saccade/saccade.hpp"
#include "scene/planted_matches.hpp"
#include "scene/planted_views.hpp"
#include "support/backends.hpp"
#include "support/color.hpp"
#include "support/scratch_folder.hpp"

namespace saccade::test {
namespace {

/// All that a job gave, as bytes.
using Bits = std::string;

template <class Range>
Bits bits_of(const Range& values) {
  EXPECT_GT(std::size(values), 0U);
  return {reinterpret_cast<const char*>(std::data(values)),
          std::size(values) * sizeof(*std::data(values))};
}

template <class Element>
Bits bits_of_features(const Features& features) {
  const DescriptorView rows = features.descriptors();
  return bits_of(features.keypoints()) +
         bits_of(std::span(static_cast<const Element*>(rows.data), rows.count * rows.length));
}

/// Each variant has other sizes and options, so that no two objects hold the same values.
Grey picture(int variant, double shift = 0) { return rectangles(200 + 13 * variant, 150, shift); }

Bits scan(const Device& device, int variant) {
  Slam slam(device, kColorCamera, {.voxel_size = 0.03F + 0.005F * static_cast<float>(variant)});
  Bits bits;
  for (int number = 0; number < 3; ++number) {
    const Pose pose = slam.process(Rgbd(number).frame()).world_from_camera;
    bits += bits_of(pose.rotation) + bits_of(pose.translation);
  }
  const Mesh mesh = slam.mesh();
  return bits + bits_of(mesh.vertices) + bits_of(mesh.colors) + bits_of(mesh.triangles);
}

template <class Element, class Detector>
Bits detect_and_match(const Device& device, Detector detector, int variant) {
  const Features first = detector.detect(picture(variant).view());
  const Features second = detector.detect(picture(variant, 2).view());
  Matcher matcher(device, {.ratio = 0.9F, .mutual = variant == 1});
  return bits_of_features<Element>(first) + bits_of_features<Element>(second) +
         bits_of(matcher.match(first.descriptors(), second.descriptors()).pairs());
}

Bits match_orb(const Device& device, int variant) {
  return detect_and_match<std::uint8_t>(device, Orb(device, {.levels = 3 + variant}), variant);
}

Bits match_surf(const Device& device, int variant) {
  return detect_and_match<float>(device, Surf(device, {.extended = variant == 1}), variant);
}

Bits match_sift(const Device& device, int variant) {
  return detect_and_match<float>(device, Sift(device, {.root = variant == 1, .upscale = false}),
                                 variant);
}

Bits fit_homography(const Device& device, int variant) {
  const auto planted = scene::plant_matches({.count = 600 + 50 * variant, .inlier_share = 0.4});
  HomographyEstimator estimator(device, {.seed = static_cast<std::uint32_t>(variant)});
  const HomographyFit fit = estimator.estimate(planted.matches);
  EXPECT_TRUE(fit);
  return bits_of(fit.homography()) + bits_of(fit.mask());
}

Bits fit_pose(const Device& device, int variant) {
  const scene::ViewRecipe recipe{.count = 200 + 50 * variant, .inlier_share = 0.7};
  const PoseFit fit =
      PoseEstimator(device, {.max_iterations = 256})
          .relative(scene::plant_views(recipe).matches, recipe.camera, recipe.camera);
  EXPECT_TRUE(fit);
  return bits_of(fit.matrix) + bits_of(fit.mask);
}

Bits follow_points(const Device& device, int variant) {
  PointTracker tracker(device, {.max_points = 60 + 20 * variant});
  (void)tracker.next(picture(variant).view());
  return bits_of(tracker.next(picture(variant, 2).view()).second);
}

Bits follow_flow(const Device& device, int variant) {
  DenseFlow flow(device, {.preset = variant == 0 ? FlowPreset::fast : FlowPreset::balanced});
  const FlowField field = flow.compute(picture(variant).view(), picture(variant, 2).view());
  Image<FlowVector> copy(field.width(), field.height());
  field.copy_to(copy.data(), copy.width(), copy.height());
  NeedleMap needles(device, {.cell_size = 8 + variant});
  return bits_of(copy) + bits_of(needles.compute(field).vertices());
}

Bits align(const Device& device, int variant) {
  Registration registration(device, {.max_features = 300 + 100 * variant});
  const Alignment found = registration.align(picture(variant).view(), picture(variant, 2).view());
  EXPECT_TRUE(found);
  return bits_of(found.homography()) + bits_of(found.matches());
}

/// A sequence has decoding threads of its own, which fill the device's pinned memory.
Bits read_recording(const Device& device, int variant) {
  const ScratchFolder folder;
  for (int number = 0; number < 12; ++number) {
    write_png(folder.path(std::to_string(number) + ".png"),
              Depth(160, 120, 1000 + 20 * variant + number).view());
  }
  const Sequence sequence =
      open_sequence(folder.root(), {.camera = kSmallCamera, .threads = 2, .device = device});
  Bits bits;
  for (const SequenceFrame& frame : sequence) {
    bits += bits_of(std::span(static_cast<const std::uint16_t*>(frame.depth.data()), 160 * 120));
  }
  return bits;
}

constexpr std::array kJobs{scan,     match_orb,     match_surf,  match_sift, fit_homography,
                           fit_pose, follow_points, follow_flow, align,      read_recording};
constexpr int kVariants = 2;

class SideBySide : public BackendTest {
 protected:
  /// The threads go first, so that they also meet in whatever is set up on first use.
  void expect_the_bits_of_each_alone(const std::function<Device()>& device_for_thread) {
    constexpr int kRuns = kJobs.size() * kVariants;
    const auto run = [](const Device& on, int index) {
      return kJobs[index / kVariants](on, index % kVariants);
    };
    std::latch start(kRuns);
    std::array<std::future<Bits>, kRuns> running;
    for (int index = 0; index < kRuns; ++index) {
      running[index] = std::async(std::launch::async, [&, index] {
        start.arrive_and_wait();
        return run(device_for_thread(), index);
      });
    }
    for (const auto& result : running) result.wait();
    for (int index = 0; index < kRuns; ++index) {
      EXPECT_TRUE(running[index].get() == run(device(), index)) << "job " << index / kVariants;
    }
  }
};
SACCADE_TEST_ON_ALL(SideBySide);

TEST_P(SideBySide, JobsThatShareADeviceGiveTheBitsOfEachAlone) {
  expect_the_bits_of_each_alone([&] { return device(); });
}

TEST_P(SideBySide, JobsOnDevicesOfTheirOwnGiveTheBitsOfEachAlone) {
  expect_the_bits_of_each_alone([] { return Device({.backend = GetParam()}); });
}

/// A worker that serves two jobs in turn orders their accesses, which hides a race from TSan.
TEST_P(SideBySide, JobsWithNoWorkerThreadsGiveTheBitsOfEachAlone) {
  const Device shared({.backend = GetParam(), .threads = 1});
  expect_the_bits_of_each_alone([&] { return Device(shared); });
}

}  // namespace
}  // namespace saccade::test

// Calls each function and method of version 0.1.0 in each of its forms, on tiny inputs. The calls
// must compile, link, return the released type and not throw; other tests judge their results.
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "saccade/saccade.hpp"
#include "support/scratch_folder.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a type.
#define RETURNS(Type, ...)                                    \
  static_assert(std::is_same_v<decltype(__VA_ARGS__), Type>); \
  static_cast<void>(__VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

namespace saccade::release {
namespace {

using Grey = Image<std::uint8_t>;
using Grey16 = Image<std::uint16_t>;
using Matrix3 = std::array<double, 9>;
using Path = std::filesystem::path;

constexpr int kWidth = 64;
constexpr int kHeight = 48;
constexpr Camera kCamera{50, 50, 31.5F, 23.5F, kWidth, kHeight};
constexpr float kVoxelSize = 0.05F;

/// Everything is const, as a caller's arguments may be.
struct ReleasedCalls : testing::Test {
  const Device device{{.backend = Backend::cpu, .threads = 1}};
  const Grey grey{kWidth, kHeight, 1};
  const Grey16 millimetres{kWidth, kHeight, 1000};
  const Image<float> metres{kWidth, kHeight, 1};
  const Image<Rgb> color{kWidth, kHeight};
  const Image<FlowVector> vectors{kWidth, kHeight};
  const DepthView depth{metres.view()};
  const Pose pose{};
};

TEST_F(ReleasedCalls, Devices) {
  const DeviceOptions options{Backend::cpu, 0, 1};
  RETURNS(Device, Device());
  RETURNS(Device, Device(options));
  RETURNS(Backend, device.backend());
  RETURNS(const std::string&, device.name());
  RETURNS(int, device.threads());
  RETURNS(std::shared_ptr<void>, device.allocate_pinned(std::size_t{16}));
  RETURNS(std::vector<DeviceInfo>, list_devices());
}

TEST_F(ReleasedCalls, NamesOfEnumValues) {
  RETURNS(std::string_view, to_string(Backend::cpu));
  RETURNS(std::string_view, to_string(FlowPreset::fast));
  RETURNS(std::string_view, to_string(MotionModel::affine));
  RETURNS(std::string_view, to_string(FitMethod::ransac));
  RETURNS(std::string_view, to_string(FitStatus::found));
  RETURNS(std::string_view, to_string(FitReason::none));
  RETURNS(std::string_view, to_string(TrackingStatus::lost));
  RETURNS(std::string_view, to_string(TrackingReason::none));
}

TEST_F(ReleasedCalls, Images) {
  Image<float> image = {3, 2};
  EXPECT_EQ(image, Image<float>(3, 2, 0));
  EXPECT_EQ(image.width(), 3);
  RETURNS(float*, image.data());
  RETURNS(float&, image(2, 1));
  RETURNS(std::vector<float>::iterator, image.begin());
  RETURNS(std::vector<float>::iterator, image.end());
  RETURNS(int, metres.width());
  RETURNS(int, metres.height());
  RETURNS(std::size_t, metres.size());
  RETURNS(const float*, metres.data());
  RETURNS(const float&, metres(2, 1));
  RETURNS(std::vector<float>::const_iterator, metres.begin());
  RETURNS(std::vector<float>::const_iterator, metres.end());
  RETURNS(ImageView<float>, metres.view());

  const DepthView scaled = {millimetres.view(), 1000.0F};
  EXPECT_EQ(scaled.units_per_metre(), 1000);
  RETURNS(const void*, depth.data());
  RETURNS(int, depth.width());
  RETURNS(int, depth.height());
  RETURNS(std::size_t, depth.stride_bytes());
  RETURNS(Memory, depth.memory());
  RETURNS(float, depth.units_per_metre());
  RETURNS(bool, depth.is_float());
}

TEST_F(ReleasedCalls, PosesAndTrajectories) {
  const Trajectory path{{0, pose}, {1, pose}};
  RETURNS(Pose, pose * pose);
  RETURNS(Vec3, pose * Vec3{1, 2, 3});
  RETURNS(Pose, inverse(pose));
  RETURNS(std::vector<std::optional<Pose>>, poses_at(path, std::vector{0.0}));
  RETURNS(std::vector<std::optional<Pose>>, poses_at(path, {0.0, 1.0}));
  RETURNS(std::optional<TrajectoryError>, absolute_trajectory_error(path, path));
}

template <class Detector>
void call_detector(Detector detector, const Grey& grey, const Grey16& deep) {
  const std::vector views{grey.view(), grey.view()};
  const std::vector<Keypoint> keypoints{{32, 24, 9}};
  RETURNS(Features, detector.detect(grey.view()));
  RETURNS(Features, detector.detect(grey.view(), {}));
  RETURNS(Features, detector.detect(grey.view(), grey.view()));
  RETURNS(Features, detector.detect({grey.data(), kWidth, kHeight}));
  RETURNS(Features, detector.detect(deep.view()));
  RETURNS(Features, detector.detect(deep.view(), grey.view()));
  RETURNS(std::vector<Features>, detector.detect_batch(views));
  RETURNS(std::vector<Features>, detector.detect_batch(std::span(views), std::span(views)));
  RETURNS(Features, detector.describe(grey.view(), keypoints));
  RETURNS(Features, detector.describe(deep.view(), std::span(keypoints)));
}

TEST_F(ReleasedCalls, Detectors) {
  call_detector(Orb(device), grey, millimetres);
  call_detector(Surf(device), grey, millimetres);
  RETURNS(Orb, Orb(device, OrbOptions()));
  RETURNS(Orb, Orb(device, {.max_features = 9}));
  RETURNS(Surf, Surf(device, SurfOptions()));
  RETURNS(Surf, Surf(device, {.max_features = 9}));

  const Features features;
  RETURNS(int, features.size());
  RETURNS(bool, features.empty());
  RETURNS(std::span<const Keypoint>, features.keypoints());
  RETURNS(DescriptorView, features.descriptors());
  RETURNS(std::span<const int>, features.undescribed());
}

TEST_F(ReleasedCalls, Matching) {
  const DescriptorView rows{grey.data(), 2, 32};
  RETURNS(Matcher, Matcher(device, MatcherOptions()));
  RETURNS(Matcher, Matcher(device, {.mutual = true}));
  Matcher matcher(device);
  RETURNS(Matches, matcher.match(rows, rows));

  const Matches matches = matcher.match(rows, {grey.data(), 2, 32});
  ASSERT_EQ(matches.size(), 2);
  RETURNS(std::span<const Match>, matches.pairs());
  RETURNS(std::size_t, matches.size());
  RETURNS(bool, matches.empty());
  RETURNS(std::span<const Match>::iterator, matches.begin());
  RETURNS(std::span<const Match>::iterator, matches.end());
  RETURNS(const Match&, matches[std::size_t{1}]);
}

template <class Real>
void call_estimator(HomographyEstimator estimator) {
  const std::vector<Correspondence<Real>> matches(2);
  const std::vector<float> distances(2);
  const std::vector<FitProblem<Real>> problems{{matches}, {matches, distances}};
  RETURNS(HomographyFit, estimator.estimate(matches));
  RETURNS(HomographyFit, estimator.estimate(matches, {}));
  RETURNS(HomographyFit, estimator.estimate(std::span(matches), std::span(distances)));
  RETURNS(std::vector<HomographyFit>, estimator.estimate_batch(problems));
}

TEST_F(ReleasedCalls, Homographies) {
  call_estimator<float>(HomographyEstimator(device));
  call_estimator<double>(HomographyEstimator(device, HomographyOptions()));
  RETURNS(HomographyEstimator, HomographyEstimator(device, {.seed = 1}));

  const HomographyFit fit;
  EXPECT_FALSE(static_cast<bool>(fit));
  RETURNS(FitStatus, fit.status());
  RETURNS(FitReason, fit.reason());
  RETURNS(const Matrix3&, fit.homography());
  RETURNS(std::span<const std::uint8_t>, fit.mask());
  RETURNS(int, fit.inliers());
  RETURNS(double, fit.residual());
  RETURNS(double, fit.threshold());
  RETURNS(int, fit.iterations());
}

TEST_F(ReleasedCalls, Registration) {
  const Matrix3 identity{1, 0, 0, 0, 1, 0, 0, 0, 1};
  RETURNS(Registration, Registration(device));
  RETURNS(Registration, Registration(device, RegistrationOptions()));
  Registration registration(device, {.tilted_views = false});
  RETURNS(Alignment, registration.align(grey.view(), grey.view()));
  RETURNS(void, registration.set_reference(grey.view()));
  RETURNS(Alignment, registration.align(grey.view()));
  RETURNS(Grey, registration.warp(grey.view(), identity, 3, 2));
  EXPECT_EQ(registration.warp({grey.data(), kWidth, kHeight}, identity, 3, 2).width(), 3);

  const Alignment alignment;
  EXPECT_FALSE(static_cast<bool>(alignment));
  RETURNS(FitReason, alignment.reason());
  RETURNS(const Matrix3&, alignment.homography());
  RETURNS(std::span<const Correspondence<float>>, alignment.matches());
  RETURNS(std::span<const std::uint8_t>, alignment.mask());
  RETURNS(int, alignment.inliers());
  RETURNS(double, alignment.residual());
  RETURNS(bool, alignment.used_tilted_views());
}

TEST_F(ReleasedCalls, Flow) {
  const FrameView frame = grey.view();
  RETURNS(DenseFlow, DenseFlow(device, FlowOptions()));
  RETURNS(DenseFlow, DenseFlow(device, {.validity = true}));
  DenseFlow flow(device);
  RETURNS(FlowField, flow.compute(millimetres.view(), millimetres.view()));
  RETURNS(FlowField, flow.compute(metres.view(), metres.view(), {}));
  RETURNS(FlowField, flow.compute(grey.view(), grey.view(), vectors.view()));
  RETURNS(FlowField, flow.next(grey.view()));
  RETURNS(FlowField, flow.next(frame, vectors.view()));
  RETURNS(void, flow.reset());
  RETURNS(bool, is_known(FlowVector()));

  const FlowField field = flow.compute(frame, frame);
  Image<FlowVector> copy(kWidth, kHeight);
  RETURNS(bool, field.empty());
  RETURNS(int, field.width());
  RETURNS(int, field.height());
  RETURNS(FlowView, field.view());
  RETURNS(FlowView, field.device_view());
  RETURNS(ImageView<std::uint8_t>, field.validity());
  RETURNS(void, field.copy_to(copy.data(), kWidth, kHeight));
  RETURNS(void, field.copy_to(copy.data(), kWidth, kHeight, kWidth * sizeof(FlowVector)));
}

TEST_F(ReleasedCalls, NeedleMaps) {
  RETURNS(NeedleMap, NeedleMap(device, NeedleOptions()));
  RETURNS(NeedleMap, NeedleMap(device, {.cell_size = 8}));
  NeedleMap map(device);
  const FlowField field = DenseFlow(device).compute(grey.view(), grey.view());
  RETURNS(Needles, map.compute(field));
  RETURNS(Needles, map.compute(vectors.view()));

  const Needles needles = map.compute({vectors.data(), kWidth, kHeight});
  RETURNS(int, needles.columns());
  RETURNS(int, needles.rows());
  RETURNS(int, needles.cell_size());
  RETURNS(float, needles.max_flow());
  RETURNS(std::span<const FlowVector>, needles.means());
  RETURNS(std::span<const Vec3>, needles.vertices());
  RETURNS(std::span<const Vec3>, needles.colors());
  RETURNS(const Vec3*, needles.device_vertices());
  RETURNS(const Vec3*, needles.device_colors());
}

TEST_F(ReleasedCalls, Tracking) {
  RETURNS(Tracker, Tracker(device, kCamera, TrackerOptions()));
  RETURNS(Tracker, Tracker(device, kCamera, {.max_depth = 2}));
  Tracker tracker = {device, kCamera};
  RETURNS(SurfaceMap, tracker.surface(depth, pose));

  const SurfaceMap model = tracker.surface({millimetres.view(), 1000}, {});
  RETURNS(TrackingResult, tracker.track(depth, model));
  RETURNS(TrackingResult, tracker.track(depth, model, pose));
  RETURNS(TrackingResult, tracker.track(depth, model, std::nullopt));
  RETURNS(const Camera&, model.camera());
  RETURNS(const Pose&, model.world_from_camera());
  RETURNS(Image<float>, model.depth());
  RETURNS(Image<Vec3>, model.normals());
}

TEST_F(ReleasedCalls, Volumes) {
  const std::vector<Vec3> points(1);
  RETURNS(TsdfVolume, TsdfVolume(device));
  RETURNS(TsdfVolume, TsdfVolume(device, VolumeOptions()));
  TsdfVolume volume(device, {.voxel_size = kVoxelSize});
  RETURNS(bool, volume.integrate(depth, kCamera, pose));
  RETURNS(bool, volume.integrate(depth, kCamera, pose, ColorView{color.view()}));
  RETURNS(bool, volume.integrate({millimetres.view(), 1000}, kCamera, {}, {color.view()}));
  RETURNS(SurfaceMap, volume.raycast(kCamera, pose));
  RETURNS(Image<Rgb>, volume.render(kCamera, pose));
  RETURNS(Image<Rgb>, volume.render(kCamera, pose, Vec3{1, 1, -1}));
  RETURNS(Image<Rgb>, volume.render(kCamera, pose, std::nullopt));
  RETURNS(Image<Rgb>, volume.render_color(kCamera, pose));
  RETURNS(std::vector<FieldSample>, volume.sample(points));
  RETURNS(std::vector<std::int16_t>, volume.dense_grid({{0, 0, 0}, {1, 1, 1}}, {2, 2, 2}));
  RETURNS(Mesh, volume.mesh());
  RETURNS(PointCloud, volume.point_cloud());
  RETURNS(std::size_t, std::as_const(volume).memory_used());
  RETURNS(void, volume.reset());
}

TEST_F(ReleasedCalls, Slam) {
  RETURNS(SlamOptions, kfusion_options());
  RETURNS(SlamOptions, kfusion_options(KFusionBox()));
  RETURNS(SlamOptions, kfusion_options({.size = {3, 3, 3}}));
  RETURNS(Image<Rgb>, render_depth(depth));
  EXPECT_EQ(render_depth(depth), render_depth(depth, 0.4F, 4.0F));
  EXPECT_EQ(render_depth(depth, 0.5F), render_depth(depth, 0.5F, 4.0F));

  RETURNS(Slam, Slam(device, kCamera));
  RETURNS(Slam, Slam(device, kCamera, SlamOptions()));
  Slam slam = {device, kCamera, {.voxel_size = kVoxelSize}};
  const Frame frame{depth};
  const SlamResult result = slam.process(frame);
  RETURNS(SlamResult, slam.process({depth}));
  RETURNS(SlamResult, slam.process({{millimetres.view(), 1000}, pose, {color.view()}}));
  RETURNS(SlamResult, slam.process({.depth = depth, .color = {.pixels = color.view()}}));
  RETURNS(Pose, std::as_const(slam).corrected_pose(result));
  RETURNS(bool, slam.finish());
  RETURNS(TsdfVolume&, slam.volume());
  RETURNS(Mesh, slam.mesh());
  RETURNS(std::optional<Image<Rgb>>, slam.render_model());
  RETURNS(std::optional<Image<Rgb>>, slam.render_model(pose));
  RETURNS(std::optional<Image<Rgb>>, slam.render_model(std::nullopt, Vec3{1, 1, -1}));
  RETURNS(Image<Rgb>, slam.render_tracking());
  RETURNS(void, slam.reset());
}

TEST_F(ReleasedCalls, Files) {
  const test::ScratchFolder folder;
  const Path file = folder.path("file");
  RETURNS(void, write_png(file, grey.view()));
  RETURNS(Grey, read_grey(file));
  RETURNS(Grey, read_grey(file.c_str()));
  RETURNS(Grey, read_grey(file.string()));
  RETURNS(void, write_png(file, color.view()));
  RETURNS(Image<Rgb>, read_color(file));
  RETURNS(void, write_png(file, millimetres.view()));
  RETURNS(Grey16, read_depth_png(file));
  RETURNS(void, write_flow(file, vectors.view()));
  RETURNS(Image<FlowVector>, read_flow(file));
  RETURNS(void, write_ply(file, Mesh()));
  RETURNS(void, write_ply(file, PointCloud()));
  RETURNS(void, write_trajectory(file, Trajectory(1)));
  RETURNS(Trajectory, read_trajectory(file));
  RETURNS(void, write_trajectory_log(file, Trajectory(1)));

  Slam slam(device, kCamera, {.voxel_size = kVoxelSize});
  slam.process({depth});
  RETURNS(void, save_map(file, slam));
  RETURNS(Slam, load_map(file, device, kCamera));
  RETURNS(Slam, load_map(file, device, kCamera, SlamOptions()));
  RETURNS(Slam, load_map(file, device, kCamera, {.close_loops = false}));
}

TEST_F(ReleasedCalls, Sequences) {
  const test::ScratchFolder folder;
  const Path poses = folder.path("groundtruth.txt");
  const Path& recording = folder.root();
  write_png(recording / "0.png", millimetres.view());
  write_png(recording / "1.png", millimetres.view());
  write_trajectory(poses, {{0, pose}, {1, pose}});
  folder.write("camera-intrinsics.txt", "50 0 31.5\n0 50 23.5\n0 0 1\n");
  RETURNS(Sequence, open_sequence(recording));
  RETURNS(Sequence, open_sequence(recording, SequenceOptions()));

  const Sequence sequence = open_sequence(recording, {.camera = kCamera, .threads = 1});
  RETURNS(Sequence::Iterator, sequence.begin());
  RETURNS(std::default_sentinel_t, Sequence::end());
  RETURNS(std::size_t, sequence.size());
  RETURNS(std::vector<double>, sequence.timestamps());
  RETURNS(std::string_view, sequence.layout());
  RETURNS(const Camera&, sequence.camera());
  RETURNS(float, sequence.depth_scale());
  RETURNS(const std::vector<std::string>&, sequence.warnings());
  RETURNS(Trajectory, sequence.ground_truth());
  RETURNS(Trajectory, sequence.read_poses(poses));
  RETURNS(std::optional<SequenceColor>, sequence.color());

  Sequence::Iterator frame = sequence.begin();
  RETURNS(const SequenceFrame&, *std::as_const(frame));
  RETURNS(const SequenceFrame*, std::as_const(frame).operator->());
  RETURNS(SlamResult, Slam(device, kCamera, {.voxel_size = kVoxelSize}).process(*frame));
  static_assert(std::is_same_v<decltype(++frame), Sequence::Iterator&>);
  ++frame;
  frame++;
  EXPECT_TRUE(std::as_const(frame) == std::default_sentinel);
}

}  // namespace
}  // namespace saccade::release

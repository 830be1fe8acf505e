// The enums, structs, constants and exceptions of version 0.1.0. New enum values and new fields may
// follow those that are listed here.
#include <gtest/gtest.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <type_traits>

#include "release/expect_fields.hpp"
#include "saccade/saccade.hpp"

namespace saccade::release {
namespace {

template <class Enum>
constexpr bool count_from_zero(std::initializer_list<Enum> values) {
  int next = 0;
  return std::is_same_v<std::underlying_type_t<Enum>, int> &&
         std::ranges::all_of(values, [&](Enum value) { return static_cast<int>(value) == next++; });
}

static_assert(count_from_zero({Backend::automatic, Backend::cuda, Backend::opencl, Backend::cpu}));
static_assert(count_from_zero({Memory::host, Memory::cuda}));
static_assert(count_from_zero({Metric::hamming, Metric::hamming2, Metric::l2}));
static_assert(count_from_zero({OrbScore::harris, OrbScore::fast}));
static_assert(count_from_zero({FlowPreset::fast, FlowPreset::balanced, FlowPreset::fine}));
static_assert(count_from_zero({MotionModel::homography, MotionModel::affine,
                               MotionModel::similarity}));
static_assert(count_from_zero({FitMethod::automatic, FitMethod::ransac, FitMethod::lmeds}));
static_assert(count_from_zero({FitStatus::found, FitStatus::out_of_iterations,
                               FitStatus::no_model}));
static_assert(count_from_zero({FitReason::none, FitReason::too_few_matches, FitReason::degenerate,
                               FitReason::chance_support}));
static_assert(count_from_zero({TrackingStatus::tracked, TrackingStatus::under_constrained,
                               TrackingStatus::lost, TrackingStatus::skipped}));
static_assert(count_from_zero({TrackingReason::none, TrackingReason::too_few_readings,
                               TrackingReason::too_few_pairs, TrackingReason::large_residual,
                               TrackingReason::sliding_geometry}));

static_assert(kUnknownFlow == FlowVector{1e10F, 1e10F});
static_assert(is_known({1e9F, -1e9F}) && !is_known(kUnknownFlow));

static_assert(std::is_same_v<FlowView, ImageView<FlowVector>>);
static_assert(std::is_same_v<Trajectory, std::vector<StampedPose>>);
static_assert(std::is_same_v<std::variant_alternative_t<0, FrameView>, ImageView<std::uint8_t>>);
static_assert(std::is_same_v<std::variant_alternative_t<1, FrameView>, ImageView<std::uint16_t>>);
static_assert(std::is_same_v<std::variant_alternative_t<2, FrameView>, ImageView<float>>);

template <class Base, class... Exceptions>
constexpr bool kAreCaughtAs = ((std::derived_from<Exceptions, Base> && std::copyable<Exceptions> &&
                                std::constructible_from<Exceptions, const char*> &&
                                std::constructible_from<Exceptions, std::string>)&&...);

static_assert(kAreCaughtAs<std::runtime_error, Error>);
static_assert(kAreCaughtAs<Error, InvalidArgument, BadFile, DeviceFailure, LimitExceeded>);

template <class... Types>
constexpr bool kMove = ((std::is_nothrow_move_constructible_v<Types> &&
                         std::is_nothrow_move_assignable_v<Types>)&&...);
template <class... Types>
constexpr bool kCopy = kMove<Types...> && (std::copyable<Types> && ...);
template <class... Types>
constexpr bool kHaveDefaults = (std::default_initializable<Types> && ...);
template <class... Types>
constexpr bool kCompare = (std::equality_comparable<Types> && ...);

static_assert(kMove<Orb, Surf, Matcher, HomographyEstimator, Registration, DenseFlow, NeedleMap,
                    Tracker, TsdfVolume, Slam>);
static_assert(kCopy<Device, Image<float>, DepthView, Features, Matches, HomographyFit, Alignment,
                    FlowField, Needles, SurfaceMap, Sequence, Sequence::Iterator>);
static_assert(kHaveDefaults<Device, Image<float>, DepthView, Features, Matches, HomographyFit,
                            Alignment, FlowField, Needles, Sequence::Iterator>);
static_assert(kCompare<Rgb, Image<Rgb>, Vec3, Box, Distortion, Camera, Pose, Mesh, PointCloud,
                       Keypoint, Match, FlowVector, FieldSample>);

static_assert(std::ranges::contiguous_range<Image<float>>);
static_assert(std::ranges::contiguous_range<const Image<float>>);
static_assert(std::ranges::contiguous_range<const Matches>);
static_assert(std::ranges::input_range<const Sequence>);
static_assert(std::is_same_v<Sequence::Iterator::value_type, SequenceFrame>);
static_assert(std::is_same_v<Sequence::Iterator::difference_type, std::ptrdiff_t>);

// Programs cast arrays of these to and from OpenCV's and OpenGL's, so they cannot even grow.
template <class Type, std::size_t kBytes>
constexpr bool kIsPlain = std::is_trivially_copyable_v<Type>&& std::is_standard_layout_v<Type> &&
                          sizeof(Type) == kBytes;

static_assert(kIsPlain<Rgb, 3> && kIsPlain<Vec3, 12> && kIsPlain<FlowVector, 8>);
static_assert(kIsPlain<Correspondence<float>, 16> && kIsPlain<Correspondence<double>, 32>);
// These are the offsets of cv::KeyPoint's pt, size, angle, response, octave and class_id.
static_assert(kIsPlain<Keypoint, 28> && offsetof(Keypoint, x) == 0 && offsetof(Keypoint, y) == 4 &&
              offsetof(Keypoint, size) == 8 && offsetof(Keypoint, angle) == 12 &&
              offsetof(Keypoint, response) == 16 && offsetof(Keypoint, octave) == 20 &&
              offsetof(Keypoint, sign) == 24);

using Byte = std::uint8_t;
using Path = std::filesystem::path;
using Size = std::size_t;
using Seed = std::uint32_t;
using Iterations = std::array<int, 5>;
using Shape = std::array<int, 2>;

constexpr Size kTwoGibibytes = Size{2} << 30U;
constexpr Vec3 kPoint{1, 2, 3};
constexpr Vec3 kOtherPoint{4, 5, 6};
constexpr Box kBox{kPoint, kOtherPoint};
constexpr Distortion kLens{1, 2, 3, 4, 5};
constexpr Camera kCamera{1, 2, 3, 4, 5, 6};
constexpr Pose kPose{.translation = {1, 2, 3}};
constexpr Rgb kColor{1, 2, 3};
constexpr ImageView<Rgb> kColorPixels{&kColor, 1, 1};
constexpr Iterations kDefaultIterations{4, 5, 10, 0, 0};

TEST(ReleasedFields, OfDevices) {
  int stream = 0;
  EXPECT_FIELDS(DeviceOptions, (backend, Backend::automatic, Backend::cpu), (index, 0, 1),
                (threads, 0, 2), (cuda_stream, static_cast<void*>(nullptr), &stream));
  EXPECT_FIELDS(DeviceInfo, (backend, Backend::cpu, Backend::cuda), (index, 0, 1),
                (name, std::string(), "a"), (usable, false, true), (note, std::string(), "b"));
}

TEST(ReleasedFields, OfImages) {
  EXPECT_FIELDS(Rgb, (r, Byte{0}, 1), (g, Byte{0}, 2), (b, Byte{0}, 3));
  EXPECT_FIELDS(ImageView<Rgb>, (data, static_cast<const Rgb*>(nullptr), &kColor), (width, 0, 1),
                (height, 0, 2), (stride_bytes, Size{0}, 3), (memory, Memory::host, Memory::cuda));
  EXPECT_FIELDS(ColorView, (pixels, ImageView<Rgb>(), kColorPixels), (is_bgr, false, true),
                (camera, std::optional<Camera>(), kCamera), (color_from_depth, Pose(), kPose),
                (registered, true, false), (delay, 0.0F, 1));
}

TEST(ReleasedFields, OfGeometry) {
  using Rotation = std::array<double, 9>;
  using Translation = std::array<double, 3>;
  using Triangles = std::vector<std::array<std::uint32_t, 3>>;
  constexpr Rotation kIdentity{1, 0, 0, 0, 1, 0, 0, 0, 1};
  EXPECT_FIELDS(Vec3, (x, 0.0F, 1), (y, 0.0F, 2), (z, 0.0F, 3));
  EXPECT_FIELDS(Box, (low, Vec3(), kPoint), (high, Vec3(), kOtherPoint));
  EXPECT_FIELDS(Distortion, (k1, 0.0F, 1), (k2, 0.0F, 2), (p1, 0.0F, 3), (p2, 0.0F, 4),
                (k3, 0.0F, 5));
  const auto [k1, k2, p1, p2, k3] = kLens;
  EXPECT_EQ((Distortion{k1, k2, p1, p2, k3}), kLens);
  EXPECT_FIELDS(Camera, (fx, 0.0F, 1), (fy, 0.0F, 2), (cx, 0.0F, 3), (cy, 0.0F, 4), (width, 0, 5),
                (height, 0, 6), (distortion, Distortion(), kLens));
  EXPECT_FIELDS(Pose, (rotation, Rotation(kIdentity), {0, 1, 0, 0, 0, 1, 1, 0, 0}),
                (translation, Translation(), {1, 2, 3}));
  EXPECT_FIELDS(Mesh, (vertices, std::vector<Vec3>(), {kPoint}),
                (normals, std::vector<Vec3>(), {kOtherPoint}),
                (triangles, Triangles(), Triangles(1)), (colors, std::vector<Rgb>(), {kColor}));
  EXPECT_FIELDS(PointCloud, (points, std::vector<Vec3>(), {kPoint}),
                (normals, std::vector<Vec3>(), {kOtherPoint}),
                (colors, std::vector<Rgb>(), {kColor}));
  EXPECT_FIELDS(StampedPose, (timestamp, 0.0, 1), (world_from_camera, Pose(), kPose));
  EXPECT_FIELDS(TrajectoryError, (rmse, 0.0, 1), (pairs, Size{0}, 2),
                (truth_from_estimate, Pose(), kPose));
}

TEST(ReleasedFields, OfFeaturesAndMatches) {
  const std::int8_t sign = 1;
  EXPECT_FIELDS(Keypoint, (x, 0.0F, 1), (y, 0.0F, 2), (size, 0.0F, 3), (angle, 0.0F, 4),
                (response, 0.0F, 5), (octave, 0, 6), (sign, 0, 7));
  EXPECT_FIELDS(DescriptorView, (data, static_cast<const void*>(nullptr), &kColor), (count, 0, 1),
                (length, 0, 2), (metric, Metric::hamming, Metric::l2), (stride_bytes, Size{0}, 3),
                (memory, Memory::host, Memory::cuda),
                (signs, static_cast<const std::int8_t*>(nullptr), &sign));
  EXPECT_FIELDS(OrbOptions, (max_features, 500, 1), (scale_factor, 1.2F, 2), (levels, 8, 3),
                (edge, 31, 4), (first_level, 0, 5), (wta_k, 2, 6),
                (score, OrbScore::harris, OrbScore::fast), (patch_size, 31, 7),
                (fast_threshold, 20, 8), (spread, false, true), (subpixel, false, true));
  EXPECT_FIELDS(SurfOptions, (hessian_threshold, 100.0F, 1), (octaves, 4, 2), (layers, 3, 5),
                (extended, false, true), (upright, false, true), (max_features, 0, 6));
  EXPECT_FIELDS(Match, (query, 0, 1), (train, 0, 2), (distance, 0.0F, 3), (second_train, 0, 4),
                (second_distance, 0.0F, 5));
  EXPECT_FIELDS(MatcherOptions, (ratio, 1.0F, 2), (mutual, false, true));
}

TEST(ReleasedFields, OfFits) {
  const std::array<Correspondence<double>, 1> matches{};
  const std::array<float, 1> distances{};
  EXPECT_FIELDS(Correspondence<float>, (x1, 0.0F, 1), (y1, 0.0F, 2), (x2, 0.0F, 3), (y2, 0.0F, 4));
  EXPECT_FIELDS(Correspondence<double>, (x1, 0.0, 1), (y1, 0.0, 2), (x2, 0.0, 3), (y2, 0.0, 4));
  EXPECT_FIELDS(FitProblem<double>, (matches, std::span<const Correspondence<double>>(), matches),
                (distances, std::span<const float>(), distances));
  EXPECT_FIELDS(HomographyOptions, (model, MotionModel::homography, MotionModel::affine),
                (method, FitMethod::automatic, FitMethod::lmeds), (threshold, 3.0F, 1),
                (max_iterations, 200'000, 2), (seed, Seed{0}, 4));
  EXPECT_FIELDS(RegistrationOptions, (max_features, 2000, 1),
                (model, MotionModel::homography, MotionModel::affine), (threshold, 3.0F, 2),
                (tilted_views, true, false), (seed, Seed{0}, 4),
                (surf, std::optional<SurfOptions>(), SurfOptions()));
}

TEST(ReleasedFields, OfFlow) {
  EXPECT_FIELDS(FlowVector, (u, 0.0F, 1), (v, 0.0F, 2));
  EXPECT_FIELDS(FlowOptions, (preset, FlowPreset::balanced, FlowPreset::fine),
                (validity, false, true), (warm_start, false, true));
  EXPECT_FIELDS(NeedleOptions, (cell_size, 16, 1), (max_flow, 0.0F, 2), (x_scale, 0.0F, 3),
                (y_scale, 0.0F, 4));
}

TEST(ReleasedFields, OfTrackingAndVolumes) {
  using Information = std::array<double, 36>;
  EXPECT_FIELDS(TrackingResult, (status, TrackingStatus::lost, TrackingStatus::tracked),
                (reason, TrackingReason::none, TrackingReason::too_few_pairs),
                (world_from_camera, Pose(), kPose), (residual, 0.0F, 1), (paired_share, 0.0F, 2),
                (information, Information(), {3}), (iterations, 0, 4));
  EXPECT_FIELDS(TrackerOptions, (min_depth, 0.2F, 1), (max_depth, 4.0F, 2),
                (compute_size_ratio, 0, 3),
                (pyramid_iterations, Iterations(kDefaultIterations), {5, 6, 7}),
                (icp_threshold, std::optional<float>(), 8.0F), (bilateral_filter, false, true),
                (reduction_shape, Shape(), {9, 10}));
  EXPECT_FIELDS(VolumeOptions, (voxel_size, 0.01F, 1), (min_depth, 0.2F, 2), (max_depth, 4.0F, 3),
                (memory_budget, Size{kTwoGibibytes}, 5), (truncation, 0.0F, 6),
                (bounds, std::optional<Box>(), kBox));
  EXPECT_FIELDS(FieldSample, (distance, 0.0F, 1), (gradient, Vec3(), kPoint), (weight, 0.0F, 2));
}

TEST(ReleasedFields, OfSlam) {
  const float metres = 1;
  const DepthView depth(ImageView<float>{&metres, 1, 1});
  EXPECT_FIELDS(
      SlamOptions, (voxel_size, 0.01F, 1), (min_depth, 0.2F, 2), (max_depth, 4.0F, 3),
      (memory_budget, Size{kTwoGibibytes}, 5), (time_stages, false, true), (truncation, 0.0F, 6),
      (bounds, std::optional<Box>(), kBox), (compute_size_ratio, 0, 7),
      (pyramid_iterations, Iterations(kDefaultIterations), {8, 9, 10}),
      (icp_threshold, std::optional<float>(), 11.0F), (bilateral_filter, false, true),
      (reduction_shape, Shape(), {12, 13}), (initial_pose, Pose(), kPose), (tracking_rate, 1, 14),
      (integration_rate, 1, 15), (rendering_rate, 1, 16), (close_loops, true, false));
  EXPECT_FIELDS(KFusionBox, (size, (Vec3{2, 2, 2}), kPoint),
                (resolution, (std::array{256, 256, 256}), {1, 2, 3}),
                (initial_position, (Vec3{0.5F, 0.5F, 0}), kOtherPoint));
  EXPECT_FIELDS(Frame, (depth, DepthView(), depth), (prior, std::optional<Pose>(), kPose),
                (color, ColorView(), {kColorPixels}));
  EXPECT_FIELDS(StageTimes, (preprocess, 0.0, 1), (track, 0.0, 2), (integrate, 0.0, 3),
                (raycast, 0.0, 4));
  EXPECT_FIELDS_AFTER_BASE(SlamResult, TrackingResult, (fused, false, true),
                           (map_full, false, true), (stage_times, StageTimes(), {1}),
                           (relocalized, false, true), (closed_loop, false, true),
                           (keyframe, -1, 2), (keyframe_from_camera, Pose(), kPose));
}

TEST(ReleasedFields, OfSequences) {
  const Device cpu({.backend = Backend::cpu, .threads = 1});
  const auto image = std::make_shared<const Image<Rgb>>();
  const auto storage = std::make_shared<int>();
  const std::function<bool()> stop = [] { return true; };
  EXPECT_FIELDS(FrameRange, (first, Size{0}, 1), (end, std::numeric_limits<Size>::max(), 2),
                (step, Size{1}, 3));
  EXPECT_FIELDS(SequenceOptions, (camera, std::optional<Camera>(), kCamera),
                (depth_scale, std::optional<float>(), 1.0F), (frames, FrameRange(), {2}),
                (threads, 0, 3), (device, std::optional<Device>(), cpu), (color, false, true),
                (stop_waiting, std::function<bool()>(), stop),
                (distortion, std::optional<Distortion>(), kLens));
  EXPECT_FIELDS(SequenceColor, (camera, Camera(), kCamera), (color_from_depth, Pose(), kPose),
                (registered, false, true), (frames_without, Size{0}, 1));
  EXPECT_FIELDS_AFTER_BASE(SequenceFrame, Frame, (timestamp, 0.0, 1), (index, Size{0}, 2),
                           (path, Path(), "a"), (storage, std::shared_ptr<const void>(), storage),
                           (color_image, std::shared_ptr<const Image<Rgb>>(), image),
                           (color_path, Path(), "b"), (color_fault, std::string(), "c"));
}

TEST(ReleasedEnums, KeepTheirNames) {
  const auto names = [](auto... values) { return ((std::string(to_string(values)) + ';') + ...); };
  EXPECT_EQ(names(Backend::automatic, Backend::cuda, Backend::opencl, Backend::cpu),
            "auto;cuda;opencl;cpu;");
  EXPECT_EQ(names(FlowPreset::fast, FlowPreset::balanced, FlowPreset::fine), "fast;balanced;fine;");
  EXPECT_EQ(names(MotionModel::homography, MotionModel::affine, MotionModel::similarity),
            "homography;affine;similarity;");
  EXPECT_EQ(names(FitMethod::automatic, FitMethod::ransac, FitMethod::lmeds), "auto;ransac;lmeds;");
  EXPECT_EQ(names(FitStatus::found, FitStatus::out_of_iterations, FitStatus::no_model),
            "found;out of iterations;no model;");
  EXPECT_EQ(names(TrackingStatus::tracked, TrackingStatus::under_constrained, TrackingStatus::lost,
                  TrackingStatus::skipped),
            "tracked;under-constrained;lost;skipped;");
}

}  // namespace
}  // namespace saccade::release

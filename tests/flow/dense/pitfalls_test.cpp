// Input that breaks other implementations of dense flow, and input that must be refused.
#include <gmock/gmock.h>

#include <limits>

#include "flow/dense/frames.hpp"
#include "support/backends.hpp"

namespace saccade::test {
namespace {

using FlowPitfalls = BackendTest;
SACCADE_TEST_ON_ALL(FlowPitfalls);

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <class Exception = InvalidArgument>
auto is_refused(const char* cause) {
  return testing::ThrowsMessage<Exception>(testing::HasSubstr(cause));
}

TEST_P(FlowPitfalls, AnySizeGivesFiniteFlow) {
  for (const FlowPreset preset : kPresets) {
    DenseFlow flow(device(), {.preset = preset, .validity = true});
    for (const auto& [width, height] : {std::pair{1, 1},
                                        {2, 2},
                                        {97, 1},
                                        {1, 97},
                                        {3, 40},
                                        {10, 10},
                                        {200, 20},
                                        {640, 30},
                                        {31, 117}}) {
      const Field field =
          copied(flow.compute(clouds(width, height).view(), clouds(width, height, {1, 0}).view()));
      ASSERT_EQ(std::pair(field.width(), field.height()), std::pair(width, height));
      EXPECT_LT(mean_error(field, {1, 0}), std::min(width, height) >= 10 ? 0.4 : 3)
          << to_string(preset) << " " << width << "x" << height;
    }
  }
}

TEST_P(FlowPitfalls, FlatAndIdenticalFramesGiveNoFlow) {
  const Grey textured = clouds(90, 70);
  for (const FlowPreset preset : kPresets) {
    for (const auto& [a, b] : {std::pair{Grey(90, 70), Grey(90, 70)},
                               {Grey(90, 70, 30), Grey(90, 70, 255)},
                               {textured, textured}}) {
      EXPECT_LT(mean_error(flow_of(device(), {preset}, a, b), {}), 0.01);
    }
    EXPECT_TRUE(is_finite(flow_of(device(), {preset}, textured, Grey(90, 70))));
    EXPECT_TRUE(is_finite(flow_of(device(), {preset}, Grey(90, 70), textured)));
  }
}

TEST_P(FlowPitfalls, AChangeOfSizeLeavesNoTrace) {
  DenseFlow flow(device(), {FlowPreset::fast});
  for (const auto& [width, height] : {std::pair{32, 32}, {500, 480}, {32, 32}, {32, 32}}) {
    const Grey a = clouds(width, height);
    const Grey b = clouds(width, height, {2, 1});
    EXPECT_TRUE(copied(flow.compute(a.view(), b.view())) ==
                flow_of(device(), {FlowPreset::fast}, a, b));
  }
}

TEST_P(FlowPitfalls, AWildGuessIsIgnored) {
  const Grey a = clouds(120, 90);
  const Grey b = clouds(120, 90, {2, 1});
  const Field expected = flow_of(device(), {}, a, b);
  for (const float wild : {kNan, kInfinity, 1e9F, -3e38F}) {
    for (const FlowVector vector : {FlowVector{wild, 0}, FlowVector{0, wild}}) {
      EXPECT_TRUE(flow_of(device(), {}, a, b, Field(120, 90, vector).view()) == expected) << wild;
    }
  }
  EXPECT_LT(mean_error(flow_of(device(), {}, a, b, Field(120, 90, {110, 80}).view()), {2, 1}), 0.1);
}

TEST_P(FlowPitfalls, MotionOutOfTheFrameGivesFiniteFlow) {
  for (const FlowPreset preset : kPresets) {
    for (const float shift : {60.0F, 500.0F}) {
      EXPECT_TRUE(
          is_finite(flow_of(device(), {preset}, clouds(80, 60), clouds(80, 60, {shift, 9}))));
    }
  }
}

TEST_P(FlowPitfalls, PixelsThatAreNotFiniteCountAsZero) {
  Image<float> a = scaled<float>(clouds(120, 90), 1);
  const Image<float> b = scaled<float>(clouds(120, 90, {2, 1}), 1);
  a(0, 0) = a(50, 50) = a(119, 89) = 0;
  const Field expected = flow_of(device(), {}, a, b);
  a(0, 0) = kNan;
  a(50, 50) = -kInfinity;
  a(119, 89) = 3e38F;
  EXPECT_TRUE(flow_of(device(), {}, a, b) == expected);
  a(61, 33) = 1e29F;
  EXPECT_TRUE(is_finite(flow_of(device(), {}, a, b)));
}

TEST_P(FlowPitfalls, BackEndsAgreeOnSmallAndLargeShifts) {
  const Device cpu({.backend = Backend::cpu});
  const Grey a = clouds(320, 240);
  for (const float shift : {1.0F, 30.0F}) {
    const Grey b = clouds(320, 240, {shift, 0});
    for (const FlowPreset preset : kPresets) {
      const Field field = flow_of(device(), {preset}, a, b);
      EXPECT_LT(mean_error(field, {shift, 0}), 0.15) << to_string(preset) << " " << shift;
      EXPECT_LT(mean_distance(field, flow_of(cpu, {preset}, a, b)), 0.05) << to_string(preset);
    }
  }
}

TEST_P(FlowPitfalls, CroppedViewsWork) {
  const Grey a = clouds(131, 90);
  const Grey b = clouds(131, 90, {2, 1});
  const Field guess(131, 90, {2, 1});
  const auto cropped = []<class Pixel>(const Image<Pixel>& image) {
    return ImageView<Pixel>{&image(30, 20), 101, 70, 131 * sizeof(Pixel)};
  };
  const Field expected = flow_of(device(), {}, clouds(101, 70, {-30, -20}),
                                 clouds(101, 70, {-28, -19}), Field(101, 70, {2, 1}).view());
  const FlowField field = DenseFlow(device()).compute(cropped(a), cropped(b), cropped(guess));
  EXPECT_TRUE(copied(field) == expected);

  Field output(131, 90, {7, 7});
  field.copy_to(&output(30, 20), 101, 70, 131 * sizeof(FlowVector));
  EXPECT_EQ(output(130, 89), expected(100, 69));
  EXPECT_EQ(output(29, 89), (FlowVector{7, 7}));
}

TEST_P(FlowPitfalls, BadInputIsRefusedByNameAndTheStreamGoesOn) {
  const Grey a = clouds(40, 30);
  const Grey wide = clouds(41, 30);
  DenseFlow flow(device());
  const FlowField field = flow.compute(a.view(), a.view());
  const auto computing = [&](const FrameView& b, const FlowView& initial = {}) {
    return [=, &flow, &a] { flow.compute(a.view(), b, initial); };
  };
  using View = ImageView<std::uint8_t>;
  Field output(30, 40);

  EXPECT_THAT(computing(wide.view()), is_refused("40x30 8-bit and the second 41x30"));
  EXPECT_THAT(computing(scaled<float>(a, 1).view()), is_refused("the second 40x30 float"));
  EXPECT_THAT(computing(View{}), is_refused("second frame is empty"));
  EXPECT_THAT(computing(View{a.data(), 40, 30, 39}), is_refused("stride"));
  EXPECT_THAT(computing(View{a.data(), 16385, 1}), is_refused<LimitExceeded>("16384"));
  EXPECT_THAT(computing(View{a.data(), 9000, 9000}), is_refused<LimitExceeded>("9000x9000"));
  EXPECT_THAT(computing(a.view(), output.view()), is_refused("initial field is 30x40"));
  EXPECT_THAT([&] { flow.next(wide.view()); }, is_refused("stream's are 40x30"));
  EXPECT_THAT([&] { field.copy_to(output.data(), 30, 40); },
              is_refused("array is 30x40, but the field is 40x30"));
  EXPECT_THAT([&] { DenseFlow(device(), {static_cast<FlowPreset>(3)}); }, is_refused("preset"));
  EXPECT_FALSE(flow.next(a.view()).empty());
  EXPECT_THAT(computing(View{a.data(), 40, 30, 0, Memory::cuda}), is_refused("CUDA memory"));
}

}  // namespace
}  // namespace saccade::test

// DenseFlow on motion that is known: accuracy, pixel types, streams, the mask and the results.
#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <numbers>
#include <thread>
#include <vector>

#include "flow/dense/frames.hpp"
#include "runtime/buffer.hpp"
#include "support/backends.hpp"
#include "support/lives.hpp"

namespace saccade::test {
namespace {

using Flows = BackendTest;
SACCADE_TEST_ON_ALL(Flows);

constexpr int kWidth = 203;
constexpr int kHeight = 150;
constexpr FlowVector kShift{3.3F, -1.7F};

/// A square that moves over a still background.
struct Slide {
  static constexpr int kLeft = 70;
  static constexpr int kTop = 40;
  static constexpr int kSide = 64;
  static constexpr int kStep = 12;

  Slide() {
    const Grey square = clouds(kSide, kSide, {500, 500});
    for (int y = 0; y < kSide; ++y) {
      std::copy_n(&square(0, y), kSide, &a(kLeft, kTop + y));
      std::copy_n(&square(0, y), kSide, &b(kLeft + kStep, kTop + y));
      std::fill_n(&truth(kLeft, kTop + y), kSide, FlowVector{kStep, 0});
    }
  }

  Grey a = clouds(kWidth, kHeight);
  Grey b = a;
  Field truth{kWidth, kHeight};
};

double valid_share(const FlowField& field, int left, int top, int width, int height) {
  int valid = 0;
  for (int y = top; y < top + height; ++y) {
    const std::uint8_t* row = field.validity().data + y * field.width() + left;
    valid += std::count(row, row + width, 255);
  }
  return static_cast<double>(valid) / (width * height);
}

TEST_P(Flows, FindAShiftToAFractionOfAPixelThoughTheLightChanges) {
  const Grey a = clouds(kWidth, kHeight);
  const Grey b = scaled<std::uint8_t>(clouds(kWidth, kHeight, kShift), 0.95, 10);
  for (const auto& [preset, bound] : {std::pair{FlowPreset::fast, 0.15},
                                      {FlowPreset::balanced, 0.06},
                                      {FlowPreset::fine, 0.04}}) {
    EXPECT_LT(mean_error(flow_of(device(), {preset}, a, b), kShift), bound) << to_string(preset);
  }
}

TEST_P(Flows, KeepAMovingObjectApartFromItsBackground) {
  const Slide slide;
  for (const FlowPreset preset : kPresets) {
    const Field field = flow_of(device(), {preset}, slide.a, slide.b);
    EXPECT_NEAR(field(102, 72).u, Slide::kStep, 0.2) << to_string(preset);
    EXPECT_NEAR(field(40, 72).u, 0, 0.2) << to_string(preset);
    // Zero flow would have an error of 1.6 pixels.
    EXPECT_LT(mean_distance(field, slide.truth), 0.6) << to_string(preset);
  }
}

TEST_P(Flows, ThatAreFineFindAnObjectThatLeapsFurtherThanItsOwnSize) {
  constexpr int kSide = 56;
  const Grey square = clouds(kSide, kSide, {500, 500});
  Grey a = clouds(320, 200);
  Grey b = a;
  for (int y = 0; y < kSide; ++y) {
    std::copy_n(&square(0, y), kSide, &a(80, 50 + y));
    std::copy_n(&square(0, y), kSide, &b(80 + 70, 50 + 30 + y));
  }
  const FlowOptions options{.preset = FlowPreset::fine, .validity = true};
  const auto check = [&](const FlowField& result) {
    const Field field = copied(result);
    EXPECT_NEAR(field(108, 78).u, 70, 0.3);
    EXPECT_NEAR(field(108, 78).v, 30, 0.3);
    EXPECT_NEAR(field(270, 150).u, 0, 0.3);
    EXPECT_GT(valid_share(result, 98, 68, 20, 20), 0.9);
  };
  check(DenseFlow(device(), options).compute(a.view(), b.view()));
  check(DenseFlow(device(), options)
            .compute(scaled<float>(a, 0.01, 300).view(), scaled<float>(b, 0.01, 300).view()));
}

TEST_P(Flows, ThatAreFineAreNotMisledByMatchesOnAChessboard) {
  for (const double side : {12.9, 17.3}) {
    const auto board = [&](FlowVector shift) {
      const double rate = std::numbers::pi / side;
      Grey image(320, 240);
      for (int y = 0; y < 240; ++y) {
        for (int x = 0; x < 320; ++x) {
          const double wave = std::sin(rate * (x - shift.u)) * std::sin(rate * (y - shift.v));
          image(x, y) = static_cast<std::uint8_t>(128 + 80 * std::tanh(4 * wave));
        }
      }
      return image;
    };
    const FlowVector shift{2.6F, -1.3F};
    EXPECT_LT(mean_error(flow_of(device(), {FlowPreset::fine}, board({}), board(shift)), shift),
              0.1);
  }
}

TEST_P(Flows, TakeAnyPixelTypeInAnyRange) {
  const Slide slide;
  const Field expected = flow_of(device(), {}, slide.a, slide.b);
  const auto distance = [&]<class Pixel>(Pixel /*type*/, double factor, double offset) {
    return mean_distance(expected, flow_of(device(), {}, scaled<Pixel>(slide.a, factor, offset),
                                           scaled<Pixel>(slide.b, factor, offset)));
  };
  EXPECT_LT(distance(std::uint16_t{}, 257, 0), 0.01);
  EXPECT_LT(distance(std::uint16_t{}, 16, 0), 0.01);
  EXPECT_LT(distance(std::uint16_t{}, 1, 30000), 0.01);
  EXPECT_LT(distance(float{}, 1.0 / 255, 0), 0.01);
  EXPECT_LT(distance(float{}, 1e-20, -1e-18), 0.01);
  EXPECT_LT(distance(float{}, 1e25, 0), 0.01);
}

TEST_P(Flows, OfAStreamAreThoseOfItsPairs) {
  const std::array frames{clouds(kWidth, kHeight), clouds(kWidth, kHeight, kShift),
                          clouds(kWidth, kHeight, {1, 2}), clouds(kWidth, kHeight, {-4, 2})};
  DenseFlow flow(device());
  EXPECT_TRUE(flow.next(frames[0].view()).empty());
  for (int index = 1; index < 4; ++index) {
    EXPECT_TRUE(copied(flow.next(frames[index].view())) ==
                flow_of(device(), {}, frames[index - 1], frames[index]));
  }
  flow.compute(frames[2].view(), frames[0].view());
  EXPECT_TRUE(copied(flow.next(frames[3].view())) == flow_of(device(), {}, frames[0], frames[3]));
  flow.reset();
  EXPECT_TRUE(flow.next(clouds(9, 9).view()).empty());
}

TEST_P(Flows, FollowAGuessBeyondTheSearchRange) {
  // A strip has few pyramid levels, and so a short search range.
  const auto strip = [](float shift) { return clouds(600, 24, {shift, 0}); };
  const FlowVector truth{70, 0};
  const Field guess(600, 24, {69, 0.5F});
  ASSERT_GT(mean_error(flow_of(device(), {}, strip(0), strip(70)), truth), 20);

  DenseFlow flow(device(), {.validity = true, .warm_start = true});
  const FlowField guessed = flow.compute(strip(0).view(), strip(70).view(), guess.view());
  const FlowField warm = flow.next(strip(140).view());
  const FlowField from_device = flow.next(strip(210).view(), warm.device_view());
  for (const FlowField& field : {guessed, warm, from_device}) {
    EXPECT_NEAR(copied(field)(250, 12).u, truth.u, 0.1);
    // Further right, the backward flow has no guess: there the last field left the frame.
    EXPECT_GT(valid_share(field, 0, 2, 460, 20), 0.95);
  }
}

TEST_P(Flows, DropAGuessThatNoLongerFits) {
  DenseFlow flow(device(), {.warm_start = true});
  const Grey still = clouds(kWidth, kHeight);
  flow.compute(still.view(), clouds(kWidth, kHeight, {20, 0}).view());
  EXPECT_LT(mean_error(copied(flow.next(still.view())), {-20, 0}), 0.2);
}

TEST_P(Flows, MarkWhatIsOccludedOrLeavesTheFrame) {
  const Slide slide;
  EXPECT_EQ(DenseFlow(device()).compute(slide.a.view(), slide.b.view()).validity().data, nullptr);
  for (const FlowPreset preset : kPresets) {
    SCOPED_TRACE(to_string(preset));
    DenseFlow flow(device(), {.preset = preset, .validity = true});
    const FlowField field = flow.compute(slide.a.view(), slide.b.view());
    EXPECT_TRUE(copied(field) == flow_of(device(), {preset}, slide.a, slide.b));
    EXPECT_LT(valid_share(field, Slide::kLeft + Slide::kSide, 48, Slide::kStep, 48), 0.4);
    EXPECT_EQ(valid_share(field, 0, 0, 50, kHeight), 1);
    EXPECT_EQ(valid_share(field, 86, 56, 32, 32), 1);

    const FlowField panned = flow.compute(clouds(kWidth, kHeight).view(),  //
                                          clouds(kWidth, kHeight, {-10, 0}).view());
    EXPECT_EQ(valid_share(panned, 0, 0, 9, kHeight), 0);
    EXPECT_GT(valid_share(panned, 11, 0, kWidth - 11, kHeight), 0.99);
  }
}

TEST_P(Flows, OutliveLaterCallsAndTheirMaker) {
  const Grey a = clouds(64, 48);
  std::vector<FlowField> fields;
  {
    DenseFlow flow(device());
    for (int index = 0; index < 12; ++index) {
      fields.push_back(flow.compute(a.view(), clouds(64, 48, {0.5F * index, 0}).view()));
    }
  }
  for (std::size_t index = 0; index < fields.size(); ++index) {
    EXPECT_LT(mean_error(copied(fields[index]), {0.5F * index, 0}), 0.2) << index;
  }
}

TEST_P(Flows, InTheSteadyStateAreOneWaitAndNoAllocation) {
  const auto& gpu = detail::DeviceContext::of(device())->gpu();
  if (!gpu) GTEST_SKIP() << "the CPU has no counters";
  const Grey frame = clouds(64, 48);
  DenseFlow flow(device(), {.validity = true, .warm_start = true});
  FlowField field;
  for (int round = 0; round < 6; ++round) field = flow.next(frame.view());
  const detail::GpuCounters& counters = gpu->counters();
  const long allocations = counters.allocations;
  const long submissions = counters.submissions;
  const long waits = counters.waits;

  field = flow.next(frame.view());

  EXPECT_EQ(counters.allocations, allocations);
  EXPECT_LE(counters.submissions - submissions, GetParam() == Backend::opencl ? 40 : 1);
  EXPECT_EQ(counters.waits - waits, 1);
}

TEST_P(Flows, OfFourThreadsAreThoseOfOne) {
  const Slide slide;
  const auto compute = [&](int index) {
    return flow_of(device(), {kPresets.at(index % 3), index == 3}, slide.a, slide.b);
  };
  // These come first, as PoCL 3.1 can abort when two of its queues load one kernel at once.
  const std::array expected{compute(0), compute(1), compute(2), compute(3)};
  std::array<Field, 4> fields;
  {
    std::vector<std::jthread> threads;
    threads.reserve(fields.size());
    for (int index = 0; index < 4; ++index) {
      threads.emplace_back([&, index] { fields.at(index) = compute(index); });
    }
  }
  for (int index = 0; index < 4; ++index) EXPECT_TRUE(fields.at(index) == expected.at(index));
}

TEST_P(Flows, LeaveNothingBehind) {
  const Grey black(4, 4);
  expect_lives_leave_nothing(device(), [&] {
    ASSERT_EQ(flow_of(device(), {FlowPreset::fast}, black, black)(0, 0), FlowVector{});
  });
}

using CudaFlows = BackendTest;
SACCADE_TEST_ON(CudaFlows, Backend::cuda);

TEST_P(CudaFlows, ReadFramesOnTheDeviceAndLeaveTheFieldThere) {
  const Slide slide;
  const detail::Stream stream(detail::DeviceContext::of(device())->gpu());
  std::array<detail::Buffer<std::uint8_t>, 2> frames{detail::Buffer<std::uint8_t>(stream),
                                                     detail::Buffer<std::uint8_t>(stream)};
  frames[0].write(slide.a);
  frames[1].write(slide.b);
  const auto resident = [&](int index) {
    const void* pixels = frames.at(index).storage()->memory.get();
    return ImageView<std::uint8_t>{static_cast<const std::uint8_t*>(pixels), kWidth, kHeight, 0,
                                   Memory::cuda};
  };
  const FlowField field = DenseFlow(device()).compute(resident(0), resident(1));
  EXPECT_EQ(field.device_view().memory, Memory::cuda);
  EXPECT_TRUE(copied(field) == flow_of(device(), {}, slide.a, slide.b));
}

TEST(CpuFlows, GiveTheSameBitsAtAnyThreadCountAndAgreeOnEveryInstructionSet) {
  const Slide slide;
  const Device one({.backend = Backend::cpu, .threads = 1});
  for (const FlowPreset preset : kPresets) {
    const Field expected = flow_of(one, {preset}, slide.a, slide.b);
    EXPECT_TRUE(flow_of(Device({.backend = Backend::cpu}), {preset}, slide.a, slide.b) == expected);
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_LT(mean_distance(flow_of(one, {preset}, slide.a, slide.b), expected), 0.02)
          << hwy::TargetName(target);
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

using TinyFlows = BackendTest;
SACCADE_TEST_ON_GPUS(TinyFlows);

TEST_P(TinyFlows, RunEveryKernel) {
  const Field guess(47, 17, {1, 0});
  const FlowField field =
      DenseFlow(device(), {.preset = FlowPreset::fast, .validity = true})
          .compute(clouds(47, 17).view(), clouds(47, 17, {1, 0}).view(), guess.view());
  EXPECT_LT(mean_error(copied(field), {1, 0}), 0.3);
  EXPECT_GT(valid_share(field, 0, 2, 44, 13), 0.9);
}

TEST_P(TinyFlows, HalveALevel) {
  DenseFlow flow(device(), {FlowPreset::fine});
  EXPECT_TRUE(flow.next(scaled<float>(clouds(47, 17), 1).view()).empty());
}

}  // namespace
}  // namespace saccade::test

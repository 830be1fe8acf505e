// Registration on generated images, on every back end.
#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <numeric>

#include "registration/motions.hpp"
#include "runtime/buffer.hpp"
#include "runtime/device_context.hpp"
#include "support/backends.hpp"

namespace saccade::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr RegistrationOptions kQuick{.max_features = 500, .tilted_views = false};

class Registering : public BackendTest {
 protected:
  Grey first_ = rectangles(333, 250);
  Matrix motion_ = Motion{.rotation = 0.4, .zoom = 0.9, .perspective = 0.1}.about_centre(first_);
  Grey second_ = moved(first_, motion_);
};

TEST_P(Registering, FindsAHomographyAndMarksItsInliers) {
  const Alignment fit = Registration(device(), kQuick).align(first_.view(), second_.view());
  ASSERT_LT(corner_error(fit, motion_, first_), 0.1);
  EXPECT_EQ(fit.homography()[8], 1);
  EXPECT_FALSE(fit.used_tilted_views());
  EXPECT_GT(fit.inliers(), 300);
  EXPECT_GT(fit.coverage(), 0.9);
  EXPECT_LT(fit.residual(), 0.3);
  ASSERT_EQ(fit.mask().size(), fit.matches().size());
  EXPECT_EQ(std::reduce(fit.mask().begin(), fit.mask().end(), 0), fit.inliers());
  for (std::size_t index = 0; index < fit.mask().size(); ++index) {
    const Correspondence<float> match = fit.matches()[index];
    const auto [x, y] = apply(fit.homography(), match.x1, match.y1);
    EXPECT_EQ(fit.mask()[index] != 0, std::hypot(x - match.x2, y - match.y2) < 3);
  }
}

TEST_P(Registering, KeepsToTheChosenModel) {
  for (const MotionModel model : {MotionModel::affine, MotionModel::similarity}) {
    const bool is_affine = model == MotionModel::affine;
    const Matrix motion =
        Motion{.rotation = 1, .squeeze = is_affine ? 0.85 : 1}.about_centre(first_);
    const Alignment fit = Registration(device(), {.max_features = 500, .model = model})
                              .align(first_.view(), moved(first_, motion).view());
    EXPECT_LT(corner_error(fit, motion, first_), 0.1);
    const Matrix& h = fit.homography();
    EXPECT_TRUE(h[6] == 0 && h[7] == 0);
    EXPECT_EQ(h[0] == h[4] && h[1] == -h[3], !is_affine);
  }
}

TEST_P(Registering, IgnoresAnIndependentlyMovingObject) {
  for (int y = 60; y < 160; ++y) std::copy_n(&first_(100, y), 110, &second_(120, y));
  const Alignment fit = Registration(device(), kQuick).align(first_.view(), second_.view());
  const Matrix object{1, 0, 20, 0, 1, 0, 0, 0, 1};
  // Either is a true motion; a blend of them is not.
  EXPECT_LT(std::min(corner_error(fit, motion_, first_), corner_error(fit, object, first_)), 0.2);
}

TEST_P(Registering, FindsASteepTiltOnlyWithTiltedViews) {
  const Matrix motion = Motion{.rotation = 0.7, .squeeze = 0.3}.about_centre(first_);
  const Grey tilted = moved(first_, motion);
  const Alignment plain = Registration(device(), kQuick).align(first_.view(), tilted.view());
  EXPECT_FALSE(plain || plain.used_tilted_views());
  Registration registration(device(), {.max_features = 500});
  const Alignment fit = registration.align(first_.view(), tilted.view());
  EXPECT_TRUE(fit.used_tilted_views());
  EXPECT_LT(corner_error(fit, motion, first_), 0.3);
  EXPECT_TRUE(registration.align(tilted.view(), first_.view()));
}

TEST_P(Registering, FindsASteepTiltInLargeImagesWithNoFineDetail) {
  if (GetParam() == Backend::opencl) GTEST_SKIP() << "too slow where OpenCL is simulated";
  Registration registration(device(), {.max_features = 500});
  const Grey large = registration.warp(first_.view(), {1, 0, 0, 0, 1, 0, 0, 0, 16}, 5312, 3984);
  const Matrix motion = Motion{.rotation = 0.7, .squeeze = 0.3}.about_centre(large);
  const Grey tilted = registration.warp(large.view(), adjugate(motion), 5312, 3984);
  EXPECT_LT(corner_error(registration.align(large.view(), tilted.view()), motion, large), 3);
}

TEST_P(Registering, GivesTheSameBitsFromAKeptReference) {
  Registration registration(device(), kQuick);
  const Grey small = cropped(second_, 250, 201);
  registration.set_reference(Grey(first_).view());
  // The larger frame makes the workspace grow under the reference.
  const Alignment from_small = registration.align(small.view());
  const Alignment from_whole = registration.align(second_.view());
  EXPECT_LT(corner_error(from_small, motion_, first_), 0.3);
  EXPECT_EQ(registration.align(first_.view(), second_.view()).homography(),
            from_whole.homography());
  const ImageView<std::uint8_t> padded{second_.data(), 250, 201, 333};
  EXPECT_EQ(registration.align(padded).homography(), from_small.homography());
}

TEST_P(Registering, SaysWhyThereIsNoModel) {
  Registration registration(device(), {.max_features = 200});
  ASSERT_TRUE(registration.align(first_.view(), second_.view()));
  for (const Grey& blank : {Grey(100, 80, 90), Grey(1, 1), Grey(1, 70)}) {
    const Alignment fit = registration.align(blank.view(), blank.view());
    EXPECT_EQ(fit.reason(), FitReason::too_few_matches);
    EXPECT_EQ(fit.homography(), Matrix{});
    EXPECT_TRUE(fit.matches().empty());
  }
  EXPECT_FALSE(registration.align(first_.view(), rectangles(300, 200).view()));
}

TEST_P(Registering, RefusesBadInputAndKeepsItsReference) {
  EXPECT_THROW(Registration(device(), {.max_features = 15}), InvalidArgument);
  EXPECT_THROW(Registration(device(), {.max_features = 16385}), LimitExceeded);
  EXPECT_THROW(Registration(device(), {.threshold = NAN}), InvalidArgument);
  Registration registration(device(), kQuick);
  const auto view = first_.view();
  EXPECT_THAT([&] { return registration.align(view); },
              ThrowsMessage<InvalidArgument>(HasSubstr("no reference")));
  registration.set_reference(view);
  EXPECT_THAT([&] { return registration.align(second_.view(), {}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("second image is empty")));
  EXPECT_THAT(
      [&] {
        return registration.align({view.data, 100, 100, 99});
      },
      ThrowsMessage<InvalidArgument>(HasSubstr("stride")));
  EXPECT_THROW(registration.set_reference({view.data, 40000, 1}), LimitExceeded);
  EXPECT_THROW((void)registration.warp(view, {}, 10, 10), InvalidArgument);
  EXPECT_THROW((void)registration.warp(view, kIdentity, 0, 10), InvalidArgument);
  EXPECT_LT(corner_error(registration.align(second_.view()), motion_, first_), 0.1);
}

TEST_P(Registering, TakesOneWaitAndNoDeviceMemoryForAFrame) {
  if (GetParam() == Backend::cpu) GTEST_SKIP() << "the CPU submits nothing";
  Registration registration(device(), kQuick);
  for (int run = 0; run < 3; ++run) (void)registration.align(first_.view(), second_.view());
  const detail::GpuCounters& counters = detail::DeviceContext::of(device())->gpu()->counters();
  const long allocations = counters.allocations;
  const long waits = counters.waits;
  EXPECT_TRUE(registration.align(first_.view(), second_.view()));
  EXPECT_EQ(counters.allocations, allocations);
  EXPECT_EQ(counters.waits, waits + 1);
}

TEST_P(Registering, TakesNoDeviceMemoryAndAFewWaitsForAllTries) {
  if (GetParam() == Backend::cpu) GTEST_SKIP() << "the CPU submits nothing";
  Registration registration(device(), {.max_features = 100});
  const Grey blank(100, 80, 90);
  for (int run = 0; run < 2; ++run) (void)registration.align(blank.view(), blank.view());
  const detail::GpuCounters& counters = detail::DeviceContext::of(device())->gpu()->counters();
  const long allocations = counters.allocations;
  const long waits = counters.waits;
  EXPECT_TRUE(registration.align(blank.view(), blank.view()).used_tilted_views());
  EXPECT_EQ(counters.allocations, allocations);
  // The first try, the images' download, SIFT, its two fits and all tilted views take one each.
  EXPECT_EQ(counters.waits, waits + 6);
}

SACCADE_TEST_ON_ALL(Registering);

using CudaRegistering = Registering;

TEST_P(CudaRegistering, GivesTheSameBitsFromDeviceMemory) {
  const detail::Stream stream(detail::DeviceContext::of(device())->gpu());
  const Grey tilted = moved(first_, Motion{.rotation = 0.7, .squeeze = 0.3}.about_centre(first_));
  const auto resident = [](detail::Buffer<std::uint8_t>& buffer, const Grey& image) {
    buffer.write({image.data(), image.size()});
    return ImageView<std::uint8_t>{static_cast<std::uint8_t*>(buffer.storage()->memory.get()), 300,
                                   250, 333, Memory::cuda};
  };
  detail::Buffer<std::uint8_t> first_buffer(stream);
  detail::Buffer<std::uint8_t> second_buffer(stream);
  Registration registration(device(), {.max_features = 500});
  for (const Grey& second : {second_, tilted}) {
    const Grey on_host = cropped(second, 300, 250);
    const Alignment expected = registration.align(cropped(first_, 300, 250).view(), on_host.view());
    ASSERT_TRUE(expected);
    const auto on_device = resident(second_buffer, second);
    EXPECT_EQ(registration.align(resident(first_buffer, first_), on_device).homography(),
              expected.homography());
    EXPECT_EQ(registration.warp(on_device, expected.homography(), 300, 250),
              registration.warp(on_host.view(), expected.homography(), 300, 250));
  }
}

SACCADE_TEST_ON(CudaRegistering, Backend::cuda);

TEST(CpuRegistering, EveryInstructionSetFindsASteepTilt) {
  const Grey first = rectangles(333, 250);
  const Matrix motion = Motion{.rotation = 0.7, .squeeze = 0.3}.about_centre(first);
  const Grey tilted = moved(first, motion);
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    Registration registration(Device({.backend = Backend::cpu}), {.max_features = 500});
    EXPECT_LT(corner_error(registration.align(first.view(), tilted.view()), motion, first), 0.3);
    EXPECT_EQ(registration.warp(first.view(), kIdentity, 333, 250), first);
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace saccade::test

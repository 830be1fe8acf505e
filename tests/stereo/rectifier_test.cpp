#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "core/rigid.hpp"
#include "saccade/stereo.hpp"
#include "scene/stereo.hpp"
#include "support/backends.hpp"

namespace saccade::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

StereoRig askew_rig() {
  return {{260, 262, 161, 118, 320, 240},
          {266, 265, 155, 124, 320, 240},
          {detail::to_rotation({0.01, -0.02, 0.015, 1}), {-0.2, 0.01, -0.015}}};
}

std::span<const std::uint8_t> pixels_of(const ImageView<std::uint8_t>& image) {
  return {image.data, static_cast<std::size_t>(image.width) * image.height};
}

using Rectifying = BackendTest;
SACCADE_TEST_ON_ALL(Rectifying);

TEST_P(Rectifying, GivesWhatItsOwnRigWouldSee) {
  const scene::Scene room = scene::furnished_room();
  const auto [left, right] = scene::render_stereo(room, askew_rig(), scene::hand_held_pose(0), 0);
  StereoRectifier rectifier(device(), askew_rig());
  const StereoPair pair = rectifier.rectify(left.view(), right.view());
  const scene::StereoImages truth =
      scene::render_stereo(room, rectifier.rig(),
                           scene::hand_held_pose(0) * inverse(rectifier.rectified_from_left()), 1);
  for (const auto& [found, wanted] :
       {std::pair(pair.left, &truth.left), {pair.right, &truth.right}}) {
    double error = 0;
    for (std::size_t index = 0; index < wanted->size(); ++index)
      error += std::abs(found.data[index] - wanted->data()[index]);
    // Noise and the resampling's blur make up this much.
    EXPECT_LT(error / wanted->size(), 3.6);
  }
  EXPECT_LT(rectifier.rig().left.fx, 1.2 * askew_rig().left.fx);

  const StereoPair on_cpu = StereoRectifier(Device({.backend = Backend::cpu}), askew_rig())
                                .rectify(left.view(), right.view());
  EXPECT_TRUE(std::ranges::equal(pixels_of(pair.left), pixels_of(on_cpu.left)));
  EXPECT_TRUE(std::ranges::equal(pixels_of(pair.right), pixels_of(on_cpu.right)));
}

TEST_P(Rectifying, LeavesARectifiedRigAlone) {
  const StereoRig rig = scene::rig_of(scene::default_camera(64, 48), 0.1);
  const auto [left, right] = scene::render_stereo(scene::furnished_room(), rig, {}, 0);
  StereoRectifier rectifier(device(), rig);
  EXPECT_EQ(rectifier.rig(), rig);
  EXPECT_TRUE(
      std::ranges::equal(pixels_of(rectifier.rectify(left.view(), right.view()).right), right));
}

TEST(StereoRectifier, NamesWhatIsWrongWithARig) {
  const Device cpu({.backend = Backend::cpu});
  const auto expect_refused = [&](std::array<double, 3> translation, const char* cause) {
    StereoRig rig = askew_rig();
    rig.right_from_left.translation = translation;
    EXPECT_THAT([&] { StereoRectifier(cpu, rig); },
                ThrowsMessage<InvalidArgument>(HasSubstr(cause)));
  };
  expect_refused({-120, 0, 0}, "give it in metres, not in millimetres");
  expect_refused({0, 0, 0}, "the baseline is 0");
  expect_refused({0.2, 0, 0}, "swapped");
  expect_refused({0, -0.2, 0}, "side by side");
  expect_refused({NAN, 0, 0}, "not finite");
  const Image<std::uint8_t> small(32, 24);
  EXPECT_THAT(
      [&] {
        static_cast<void>(StereoRectifier(cpu, askew_rig()).rectify(small.view(), small.view()));
      },
      ThrowsMessage<InvalidArgument>(HasSubstr("32x24, but the rig is for 320x240")));
}

}  // namespace
}  // namespace saccade::test

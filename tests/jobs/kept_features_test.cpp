// Descriptors that stay on the device from a detector to a matcher.
#include "runtime/device_context.hpp"
#include "saccade/features.hpp"
#include "saccade/matching.hpp"
#include "support/backends.hpp"
#include "support/color.hpp"

namespace saccade::test {
namespace {

std::vector<std::uint8_t> bytes_of(const Features& features) {
  const DescriptorView rows = features.descriptors();
  const auto* first = static_cast<const std::uint8_t*>(rows.data);
  return {first, first + rows.count * rows.length * (rows.metric == Metric::l2 ? 4 : 1)};
}

class KeptFeatures : public BackendTest {
 protected:
  KeptFeatures() {
    for (int number = 0; number < 2; ++number) {
      frames_.push_back(scene::render_grey(scene::furnished_room(), kColorCamera,
                                           scene::hand_held_pose(0) * turned(1, 0.02 * number), 1,
                                           1, number));
    }
  }

  template <class Detector, class Options>
  void expect_same_as_on_the_host() {
    const std::array views{frames_[0].view(), frames_[1].view()};
    const std::vector<Features> plain = Detector(device(), Options{}).detect_batch(views);
    ASSERT_GT(plain[0].size(), 20);
    EXPECT_EQ(plain[0].device_descriptors().data, plain[0].descriptors().data);

    // Later calls must spare what is held, and the results must outlive their detector.
    std::vector<Features> kept;
    {
      Detector detector(device(), Options{.keep_on_device = true});
      kept = detector.detect_batch(views);
      kept.push_back(detector.detect(views[0]));
      detector.detect(views[0]);
      kept.push_back(detector.detect(views[1]));
      kept.push_back(detector.describe(views[0], plain[0].keypoints()));
      kept.push_back(detector.describe(views[1], plain[1].keypoints()));
      const Features none = detector.describe(views[0], {});
      EXPECT_EQ(none.device_descriptors().count + none.descriptors().count, 0);
    }
    Matcher matcher(device(), {.mutual = true});
    const Matches expected = matcher.match(plain[0].descriptors(), plain[1].descriptors());
    for (std::size_t first = 0; first < kept.size(); first += 2) {
      const DescriptorView queries = kept[first].device_descriptors();
      EXPECT_EQ(queries.memory, device().backend() == Backend::cuda ? Memory::cuda : Memory::host);
      const Matches matches = matcher.match(queries, kept[first + 1].device_descriptors());
      EXPECT_TRUE(std::ranges::equal(matches, expected)) << first;
      EXPECT_TRUE(bytes_of(kept[first + 1]) == bytes_of(plain[1])) << first;
      EXPECT_TRUE(bytes_of(kept[first]) == bytes_of(plain[0])) << first;
    }
  }

  std::vector<Image<std::uint8_t>> frames_;
};
SACCADE_TEST_ON_ALL(KeptFeatures);

TEST_P(KeptFeatures, OfOrbAreThoseOfTheHost) { expect_same_as_on_the_host<Orb, OrbOptions>(); }
TEST_P(KeptFeatures, OfSurfAreThoseOfTheHost) { expect_same_as_on_the_host<Surf, SurfOptions>(); }
TEST_P(KeptFeatures, OfSiftAreThoseOfTheHost) { expect_same_as_on_the_host<Sift, SiftOptions>(); }

TEST_P(KeptFeatures, ReuseTheirMemoryAndFreeIt) {
  const auto& gpu = detail::DeviceContext::of(device())->gpu();
  if (!gpu) GTEST_SKIP() << "the CPU keeps no count";
  const long before = gpu->counters().live_bytes;
  {
    Orb orb(device(), {.keep_on_device = true});
    Features last = orb.detect(frames_[0].view());
    last = orb.detect(frames_[1].view());
    const long allocations = gpu->counters().allocations;
    for (const auto& frame : frames_) last = orb.detect(frame.view());
    EXPECT_EQ(gpu->counters().allocations, allocations);
  }
  EXPECT_EQ(gpu->counters().live_bytes, before);
}

}  // namespace
}  // namespace saccade::test

// Calls that are submitted ahead, and batches.
#include "runtime/device_context.hpp"
#include "saccade/flow.hpp"
#include "saccade/matching.hpp"
#include "saccade/registration.hpp"
#include "support/backends.hpp"
#include "support/color.hpp"

namespace saccade::test {
namespace {

class Overlap : public BackendTest {
 protected:
  Overlap() {
    for (int number = 0; number < 4; ++number) {
      frames.push_back(scene::render_grey(scene::furnished_room(), kColorCamera,
                                          scene::hand_held_pose(0) * turned(1, 0.02 * number), 1, 1,
                                          number));
    }
  }

  /// Each frame from `first`, and the two after it.
  template <class View>
  [[nodiscard]] std::vector<View> views(int first) const {
    return {frames[first].view(), frames[first + 1].view(), frames[first + 2].view()};
  }

  std::vector<Image<std::uint8_t>> frames;
};
SACCADE_TEST_ON_ALL(Overlap);

std::vector<FlowVector> vectors_of(const FlowField& field) {
  return {field.view().data, field.view().data + field.width() * field.height()};
}

TEST_P(Overlap, BatchesGiveTheBitsOfSingleCalls) {
  DenseFlow flow(device(), {.preset = FlowPreset::fast});
  Registration registration(device());
  Matcher matcher(device());
  const std::vector<Features> features =
      Orb(device()).detect_batch(views<ImageView<std::uint8_t>>(0));
  const std::vector queries{features[0].descriptors(), features[1].descriptors(),
                            features[2].descriptors()};
  const std::vector train(queries.rbegin(), queries.rend());
  const auto fields = flow.compute_batch(views<FrameView>(0), views<FrameView>(1));
  const auto fits = registration.align_batch(views<AnyImageView>(0), views<AnyImageView>(1));
  const auto matches = matcher.match_batch(queries, train);
  for (int index = 0; index < 3; ++index) {
    const auto a = frames[index].view();
    const auto b = frames[index + 1].view();
    EXPECT_TRUE(vectors_of(fields.at(index)) == vectors_of(flow.compute(a, b)));
    EXPECT_TRUE(fits.at(index));
    EXPECT_EQ(fits.at(index).homography(), registration.align(a, b).homography());
    EXPECT_TRUE(std::ranges::equal(matches.at(index), matcher.match(queries[index], train[index])));
  }
  EXPECT_TRUE(matcher.match_batch({}, {}).empty());
  EXPECT_THROW(static_cast<void>(matcher.match_batch(queries, {})), InvalidArgument);
}

TEST_P(Overlap, LeavesAStreamAloneAndOutlivesItsJob) {
  std::optional<DenseFlow> flow(std::in_place, device(), FlowOptions{.preset = FlowPreset::fast});
  flow->next(frames[0].view());
  const Pending<FlowField> other = flow->submit(frames[3].view(), frames[2].view());
  const FlowField next = flow->next(frames[1].view());
  const Pending<FlowField> same = flow->submit(frames[0].view(), frames[1].view());
  flow.reset();
  EXPECT_TRUE(same.ready());
  EXPECT_TRUE(vectors_of(same.wait()) == vectors_of(next));
  EXPECT_FALSE(vectors_of(other.wait()) == vectors_of(next));
}

TEST_P(Overlap, AFailureOrADroppedResultSparesTheRestAndLeaksNothing) {
  const auto& gpu = detail::DeviceContext::of(device())->gpu();
  const long before = gpu ? gpu->counters().live_bytes.load() : 0;
  {
    DenseFlow flow(device(), {.preset = FlowPreset::fast});
    const Image<std::uint8_t> other_size(9, 9);
    const Pending<FlowField> bad = flow.submit(frames[0].view(), other_size.view());
    const Pending<FlowField> good = flow.submit(frames[0].view(), frames[1].view());
    for (int round = 0; round < 3; ++round) {
      const Image<std::uint8_t> short_lived = frames[round];
      static_cast<void>(flow.submit(short_lived.view(), short_lived.view()));
    }
    EXPECT_THROW(bad.wait(), InvalidArgument);
    EXPECT_EQ(good.wait().width(), kColorCamera.width);
  }
  EXPECT_EQ(gpu ? gpu->counters().live_bytes.load() : 0, before);
}

}  // namespace
}  // namespace saccade::test

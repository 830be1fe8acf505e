#include "saccade/sequence.hpp"

#include <fmt/core.h>

#include <cmath>
#include <ranges>
#include <set>

#include "support/backends.hpp"
#include "support/scratch_folder.hpp"

namespace saccade::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

static_assert(std::ranges::input_range<Sequence>);

std::size_t first_pixel(const Frame& frame) {
  return *static_cast<const std::uint16_t*>(frame.depth.data());
}

/// A folder in which each frame's pixels hold its number.
class NumberedFrames : public ScratchFolder {
 public:
  static constexpr std::size_t kCount = 40;

  NumberedFrames() {
    for (std::size_t i = 0; i < kCount; ++i) {
      write_depth(fmt::format("{}.png", i), i);
    }
  }

  [[nodiscard]] Sequence open(SequenceOptions options = {}) const {
    options.camera = Camera{7, 7, 3.5F, 2.5F};
    return open_sequence(root(), options);
  }

  [[nodiscard]] std::vector<std::size_t> selected(const FrameRange& range) const {
    std::vector<std::size_t> numbers;
    for (const SequenceFrame& frame : open({.frames = range})) {
      EXPECT_EQ(frame.index, first_pixel(frame));
      EXPECT_EQ(frame.timestamp, first_pixel(frame));
      numbers.push_back(frame.index);
    }
    return numbers;
  }
};

class Frames : public testing::Test, protected NumberedFrames {};

TEST_F(Frames, ComeInOrderAtAnyThreadCountAndOnEveryPass) {
  for (const int threads : {1, 3, 64}) {
    const Sequence sequence = open({.threads = threads});
    EXPECT_EQ(first_pixel(*sequence.begin()), 0) << "a pass may be left early";
    std::size_t count = 0;
    for (auto&& frame : sequence) {
      EXPECT_EQ(first_pixel(frame), count++);
    }
    EXPECT_EQ(count, kCount);
  }
}

TEST_F(Frames, ARangeIsAPythonSlice) {
  EXPECT_THAT(selected({2, 5}), ElementsAre(2, 3, 4));
  EXPECT_THAT(selected({1, 7, 3}), ElementsAre(1, 4));
  EXPECT_THAT(selected({38, 1000}), ElementsAre(38, 39));
  EXPECT_THAT(selected({.first = 5, .step = SIZE_MAX}), ElementsAre(5));
}

TEST_F(Frames, SenselessOptionsAreRefused) {
  const auto error = [&](const SequenceOptions& options) {
    return error_of<InvalidArgument>([&] { static_cast<void>(open(options)); });
  };
  EXPECT_THAT(error({.frames = {.first = kCount}}), HasSubstr("the recording has 40"));
  EXPECT_THAT(error({.frames = {.step = 0}}), HasSubstr("step"));
  EXPECT_THAT(error({.threads = -1}), HasSubstr("threads"));
  for (const float scale : {0.0F, -1000.0F, NAN, INFINITY}) {
    EXPECT_THAT(error({.depth_scale = scale}), HasSubstr("depth scale"));
  }
}

TEST_F(Frames, ACopyKeepsItsPixelsAfterTheSequenceIsGone) {
  std::vector<SequenceFrame> kept;
  for (const SequenceFrame& frame : open({.threads = 1})) {
    if (frame.index % 3 == 0) {
      kept.push_back(frame);
    }
  }
  ASSERT_EQ(kept.size(), 14);
  for (const SequenceFrame& frame : kept) {
    EXPECT_EQ(first_pixel(frame), frame.index);
  }
}

TEST_F(Frames, ABadFrameFailsAtItsTurnAndCanBeSteppedOver) {
  write("3.png", read("3.png").substr(0, 50));
  write_depth("4.png", 4, 6, 8);
  const Sequence sequence = open({.threads = 8});
  auto frame = sequence.begin();
  for (std::size_t i = 0; i < 3; ++i, ++frame) {
    EXPECT_EQ(first_pixel(*frame), i);
  }
  EXPECT_THAT(error_of([&] { *frame; }), HasSubstr("3.png: the file is cut short"));
  EXPECT_THAT(error_of([&] { *++frame; }),
              AllOf(HasSubstr("4.png"), HasSubstr("6x8"), HasSubstr("8x6")));
  EXPECT_EQ(first_pixel(*++frame), 5);
}

class PinnedFrames : public BackendTest, protected NumberedFrames {};

TEST_P(PinnedFrames, AFewBuffersServeAllFrames) {
  std::set<const void*> buffers;
  for (const SequenceFrame& frame : open({.threads = 2, .device = device()})) {
    EXPECT_EQ(first_pixel(frame), frame.index);
    buffers.insert(frame.depth.data());
  }
  // Five are queued, and each thread may still hold the one that it has just filled.
  EXPECT_LE(buffers.size(), 7);
}

SACCADE_TEST_ON_ALL(PinnedFrames);

}  // namespace
}  // namespace saccade::test

#include <gmock/gmock.h>

#include <numeric>

#include "runtime/gpu_test.hpp"

namespace saccade::detail {

extern const Program kProgramForAnotherGpu;

namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

using Plans = GpuTest;
SACCADE_TEST_ON_GPUS(Plans);

/// Uploads rows of bytes, and gives 3 * byte + offset for each.
struct Tripler {
  Tripler(const Stream& stream, std::size_t size)
      : params_buffer(stream), input(stream, size), output(stream, size), plan(stream) {
    plan.upload(params_buffer, &order);
    plan.upload_rows(input, &rows);
    plan.launch(SACCADE_KERNEL(kProbeProgram, scale_and_add), {2, 64}, params_buffer, input, 3,
                output);
    plan.download(&first, output);
  }

  void run(const Rows& from, int offset) {
    rows = from;
    order = {offset, static_cast<int>(from.bytes())};
    plan.run();
  }

  AddOrder order{};
  Rows rows;
  int first = 0;
  Buffer<AddOrder> params_buffer;
  Buffer<uchar> input;
  Buffer<int> output;
  Plan plan;
};

TEST_P(Plans, EachRunSeesNewInput) {
  Tripler tripler(new_stream(), 2);
  for (uchar run = 0; run < 4; ++run) {
    const std::vector<uchar> bytes{run, 7};
    tripler.run({bytes.data(), 2}, 100 * run);
    EXPECT_EQ(tripler.first, 103 * run);
    EXPECT_THAT(tripler.output.read(2), ElementsAre(103 * run, 21 + 100 * run));
  }
}

TEST_P(Plans, OtherPlansReadWhatWasLastLent) {
  Tripler reader(new_stream(), 32);
  Plan lender(new_stream());
  Rows rows;
  lender.lend_rows(reader.input, &rows);
  const std::shared_ptr<void> pinned = device().allocate_pinned(32);
  std::vector<uchar> pageable(32);
  auto* const aligned = static_cast<uchar*>(pinned.get());
  Plan only_reads(new_stream());
  only_reads.launch(SACCADE_KERNEL(kProbeProgram, scale_and_add), {1, 64}, reader.params_buffer,
                    reader.input, 3, reader.output);
  reader.run({pageable.data(), 2}, 0);
  uchar value = 0;
  for (uchar* bytes : {aligned, pageable.data(), aligned + 1, aligned + 16}) {
    std::fill_n(bytes, 2, ++value);
    rows = {bytes, 2};
    lender.run();
    only_reads.run();
    EXPECT_THAT(reader.output.read(2), ElementsAre(3 * value, 3 * value));
  }
}

TEST_P(Plans, UploadsWhateverPiecesEachRunLists) {
  const Stream stream = new_stream();
  const std::vector<uchar> bytes{1, 2, 3, 4, 5};
  Buffer<uchar> buffer(stream, 8);
  buffer.fill_bytes(0);
  std::vector<Piece> pieces{{{bytes.data(), 2, 2, 3}, 4}, {{bytes.data(), 3}, 0}};
  Plan plan(stream);
  plan.upload_pieces(buffer, &pieces);
  plan.run();
  EXPECT_THAT(buffer.read(8), ElementsAre(1, 2, 3, 0, 1, 2, 4, 5));
  pieces = {{{bytes.data() + 3, 2}, 2}};
  plan.run();
  EXPECT_THAT(buffer.read(8), ElementsAre(1, 2, 4, 5, 1, 2, 4, 5));
  pieces[0].offset = 7;
  EXPECT_THROW(plan.run(), InvalidArgument);
}

TEST_P(Plans, UploadAnyNumberOfPiecesInTurn) {
  constexpr std::size_t kPieceBytes = 9001;
  std::vector<unsigned char> bytes(kMaxPieces * kPieceBytes);
  const Stream stream = new_stream();
  const Buffer<unsigned char> buffer(stream, bytes.size());
  std::vector<Piece> pieces;
  Plan plan(stream);
  plan.upload_pieces(buffer, &pieces);
  for (const std::size_t count : {3, 17, kMaxPieces, 0, 16, 100}) {
    for (std::size_t at = 0; at < bytes.size(); ++at) bytes[at] = (at + count) % 251;
    pieces.clear();
    for (std::size_t at = 0; at < count * kPieceBytes; at += kPieceBytes) {
      pieces.push_back({{&bytes[at], kPieceBytes}, at});
    }
    plan.run();
    EXPECT_TRUE(std::ranges::equal(buffer.read(count * kPieceBytes),
                                   std::span(bytes).first(count * kPieceBytes)))
        << count;
  }
}

TEST_P(Plans, UploadsLargePageableArraysWhole) {
  const Stream stream = new_stream();
  constexpr std::size_t kRow = 1001;
  constexpr std::size_t kRows = 700;
  std::vector<uchar> bytes(2 * kRow * kRows);
  for (std::size_t at = 0; at < bytes.size(); ++at) bytes[at] = at % 251;
  const std::vector<Piece> pieces{{{bytes.data(), bytes.size()}, 0},
                                  {{bytes.data(), kRow, kRows, 2 * kRow}, bytes.size()}};
  std::vector<uchar> expected = bytes;
  expected.resize(3 * kRow * kRows);
  pieces[1].rows.copy_to(&expected[bytes.size()]);
  const Buffer<uchar> buffer(stream, expected.size());
  Plan plan(stream);
  plan.upload_pieces(buffer, &pieces);
  plan.run();
  EXPECT_TRUE(buffer.read(expected.size()) == expected);
}

TEST_P(Plans, UploadsRowsOfAnyLengthAndAlignmentFromPinnedAndPageableMemory) {
  constexpr std::size_t kSize = 400;
  std::vector<uchar> pageable(kSize);
  std::iota(pageable.begin(), pageable.end(), uchar{1});
  const auto pinned_memory = device().allocate_pinned(kSize);
  auto* pinned = static_cast<uchar*>(pinned_memory.get());
  std::ranges::copy(pageable, pinned);
  Tripler tripler(new_stream(), kSize);

  for (const uchar* memory : {pageable.data(), pinned}) {
    for (const Rows& rows : {Rows{memory, 64, 3, 64}, Rows{memory, 32, 5, 48}, Rows{memory, 1},
                             Rows{memory + 3, 37, 6, 51}, Rows{memory + 2, 35, 3, 35}}) {
      tripler.run(rows, 0);
      std::vector<int> expected;
      for (std::size_t index = 0; index < rows.bytes(); ++index) {
        const std::size_t row = index / rows.row_bytes;
        expected.push_back(3 * static_cast<const uchar*>(
                                   rows.data)[row * rows.stride_bytes + index % rows.row_bytes]);
      }
      EXPECT_EQ(tripler.output.read(rows.bytes()), expected) << rows.row_bytes << " bytes a row";
    }
  }
}

TEST_P(Plans, DownloadArraysOfAnyLengthToPinnedAndPageableMemory) {
  const Stream stream = new_stream();
  Buffer<int> numbers(stream);
  numbers.write(std::vector{1, 2, 3, 4, 5, 6});
  std::span<std::byte> to;
  Plan plan(stream);
  plan.download_bytes(&to, numbers);
  std::vector<int> pageable(6);
  const auto pinned = device().allocate_pinned(6 * sizeof(int));

  for (const std::span<int> memory : {std::span(pageable), {static_cast<int*>(pinned.get()), 6}}) {
    std::ranges::fill(memory, 0);
    for (const std::size_t count : {0, 1, 5}) {
      to = std::as_writable_bytes(memory.first(count));
      plan.run();
    }
    EXPECT_THAT(std::vector(memory.begin(), memory.end()), ElementsAre(1, 2, 3, 4, 5, 0));
  }
}

TEST_P(Plans, FollowABufferThatGrows) {
  Tripler tripler(new_stream(), 1);
  const std::vector<uchar> bytes(1000, 2);
  tripler.run({bytes.data(), 1}, 0);
  tripler.run({bytes.data(), 1}, 1);
  EXPECT_THROW(tripler.run({bytes.data(), bytes.size()}, 0), InvalidArgument);

  tripler.input.grow(bytes.size());
  tripler.output.grow(bytes.size(), 1);
  EXPECT_THAT(tripler.output.read(1), ElementsAre(7));
  tripler.run({bytes.data(), bytes.size()}, 0);
  EXPECT_EQ(tripler.output.read(bytes.size()), std::vector(bytes.size(), 6));
}

TEST_P(Plans, ReplayWithOneWaitAndNoAllocation) {
  const Stream stream = new_stream();
  Tripler tripler(stream, 1);
  const uchar byte = 1;
  tripler.run({&byte, 1}, 0);
  const GpuCounters& counters = stream.gpu->counters();
  const long allocations = counters.allocations;
  const long submissions = counters.submissions;
  const long waits = counters.waits;
  tripler.run({&byte, 1}, 0);
  EXPECT_EQ(counters.allocations, allocations);
  EXPECT_EQ(counters.waits, waits + 1);
  // OpenCL submits the two uploads, the launch and the download one by one.
  EXPECT_EQ(counters.submissions - submissions, GetParam() == Backend::cuda ? 1 : 4);
}

TEST_P(Plans, ABufferOutlivesAFailedGrowthAndFreesItsMemory) {
  const Stream stream = new_stream();
  {
    Buffer<int> buffer(stream, 2);
    buffer.fill_bytes(0xff);
    EXPECT_THAT([&] { buffer.grow(std::size_t{1} << 48U, 2); },
                ThrowsMessage<DeviceFailure>(HasSubstr("allocate")));
    EXPECT_THAT(buffer.read(2), ElementsAre(-1, -1));
    EXPECT_EQ(stream.gpu->counters().live_bytes, 8);
  }
  EXPECT_EQ(stream.gpu->counters().live_bytes, 0);
}

using CudaPlans = GpuTest;
SACCADE_TEST_ON(CudaPlans, Backend::cuda);

TEST_P(CudaPlans, ReadDeviceMemoryAndRefuseHostMemoryMarkedAsSuch) {
  const Stream stream = new_stream();
  const std::vector<uchar> bytes{1, 2, 3, 4, 5};
  Buffer<uchar> resident(stream);
  resident.write(bytes);
  Tripler tripler(stream, 4);
  tripler.run({resident.storage()->memory.get(), 2, 2, 3, Memory::cuda}, 0);
  EXPECT_THAT(tripler.output.read(4), ElementsAre(3, 6, 12, 15));
  EXPECT_THROW(tripler.run({bytes.data(), 4, 1, 0, Memory::cuda}, 0), InvalidArgument);
}

TEST_P(CudaPlans, NameTheArchitectureThatABuildLacks) {
  const Stream stream = new_stream();
  const Buffer<Maths> output(stream);
  Plan plan(stream);
  plan.launch(SACCADE_KERNEL(kProgramForAnotherGpu, probe_maths), {1, 32}, 1.0F, output);
  try {
    plan.run();
    GTEST_SKIP() << "this is the one kind of GPU that the program was built for";
  } catch (const DeviceFailure& failure) {
    EXPECT_THAT(failure.what(), HasSubstr("no code for compute capability"));
  }
}

}  // namespace
}  // namespace saccade::detail

#include "saccade/video.hpp"

#include <cstdlib>
#include <vector>

#include "platform/child_process.hpp"
#include "support/scratch_folder.hpp"

namespace saccade::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// A red top left quarter on a grey that tells the frame's number.
Image<Rgb> numbered_frame(int number, int width = 64, int height = 48) {
  const auto grey = static_cast<std::uint8_t>(40 + 10 * number);
  Image<Rgb> frame(width, height, {grey, grey, grey});
  for (int y = 0; y < height / 2; ++y) {
    std::fill_n(&frame(0, y), width / 2, Rgb{220, 30, 30});
  }
  return frame;
}

void write_video(const std::filesystem::path& path, int frames, int width = 64, int height = 48) {
  VideoWriter writer(path, width, height, 12.5);
  for (int number = 0; number < frames; ++number) {
    writer.write(numbered_frame(number, width, height).view());
  }
  writer.finish();
}

std::vector<Image<Rgb>> read_video(const std::filesystem::path& path) {
  VideoReader reader(path);
  std::vector<Image<Rgb>> frames;
  while (const std::optional<Image<Rgb>> frame = reader.read_color()) {
    frames.push_back(*frame);
  }
  return frames;
}

bool run_ffmpeg(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"ffmpeg", "-nostdin", "-v", "error"});
  return detail::ChildProcess(arguments).finish().succeeded;
}

class Video : public testing::Test {
 protected:
  ScratchFolder folder;
};

TEST_F(Video, ComesBackWithItsFramesColoursAndRate) {
  write_video(folder.path("clip.mp4"), 5);
  const VideoReader reader(folder.path("clip.mp4"));
  EXPECT_EQ(reader.frames_per_second(), 12.5);
  EXPECT_EQ(reader.expected_frames(), 5);
  const std::vector<Image<Rgb>> frames = read_video(folder.path("clip.mp4"));
  ASSERT_EQ(frames.size(), 5);
  for (int number = 0; number < 5; ++number) {
    EXPECT_NEAR(frames[number](50, 40).g, 40 + 10 * number, 4);
    EXPECT_NEAR(frames[number](10, 10).r, 220, 6);
  }
}

TEST_F(Video, OddSizesAreReadAsTheyAreAndWrittenPadded) {
  write_png(folder.path("odd.png"), numbered_frame(0, 33, 21).view());
  ASSERT_TRUE(run_ffmpeg({"-i", folder.path("odd.png"), "-c:v", "ffv1", folder.path("odd.mkv")}));
  EXPECT_EQ(read_video(folder.path("odd.mkv")).at(0), numbered_frame(0, 33, 21));

  write_video(folder.path("odd.mp4"), 2, 33, 21);
  const Image<Rgb> padded = read_video(folder.path("odd.mp4")).at(1);
  EXPECT_EQ(padded.width(), 34);
  EXPECT_EQ(padded.height(), 22);
}

TEST_F(Video, APhonesTurnIsApplied) {
  write_video(folder.path("wide.mp4"), 2);
  // A track's matrix, of 32-bit numbers, starts 44 bytes after its tag. This one turns clockwise.
  std::string bytes = folder.read("wide.mp4");
  bytes.replace(bytes.find("tkhd") + 44, 20,
                std::string("\0\0\0\0\0\1\0\0\0\0\0\0\xFF\xFF\0\0\0\0\0\0", 20));
  folder.write("tall.mp4", bytes);
  const Image<Rgb> frame = read_video(folder.path("tall.mp4")).at(0);
  ASSERT_EQ(frame.width(), 48);
  ASSERT_EQ(frame.height(), 64);
  EXPECT_GT(frame(40, 10).r, 200);
}

TEST_F(Video, NamesStayNames) {
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder.root());
  for (const char* name : {"-y.mp4", "pipe:0.mp4", "concat:a|b %d; $x.mkv"}) {
    write_video(name, 2);
    EXPECT_TRUE(std::filesystem::exists(name));
    EXPECT_EQ(read_video(name).size(), 2) << name;
  }
  std::filesystem::current_path(before);
}

TEST_F(Video, ACutIsAnErrorInEveryContainer) {
  for (const std::string name : {"cut.mp4", "cut.mkv", "cut.avi", "cut.mov"}) {
    std::vector<std::string> arguments{"-f", "lavfi", "-i", "testsrc2=size=160x120:duration=2"};
    if (name == "cut.mov") {
      arguments.insert(arguments.end(), {"-movflags", "faststart"});
    }
    arguments.push_back(folder.path(name));
    ASSERT_TRUE(run_ffmpeg(arguments));
    const std::string whole = folder.read(name);
    folder.write(name, whole.substr(0, whole.size() * 2 / 3));
    EXPECT_THAT(error_of([&] { read_video(folder.path(name)); }),
                AllOf(HasSubstr(name), HasSubstr("cut short")));
  }
}

TEST_F(Video, OtherFilesAreRefused) {
  const auto error = [&](const char* name) {
    return error_of([&] { read_video(folder.path(name)); });
  };
  EXPECT_THAT(error("absent.mp4"), HasSubstr("no such file"));
  folder.write("empty.mp4", "");
  EXPECT_THAT(error("empty.mp4"), HasSubstr("not a video"));
  folder.write("notes.txt", std::string(5000, 'a'));
  EXPECT_THAT(error("notes.txt"), HasSubstr("no video"));
  ASSERT_TRUE(run_ffmpeg({"-f", "lavfi", "-i", "sine=duration=0.1", folder.path("tone.wav")}));
  EXPECT_THAT(error("tone.wav"), HasSubstr("no video"));
}

TEST_F(Video, AFailedOrAbandonedWriteLeavesNothing) {
  EXPECT_THAT(error_of<Error>([&] { write_video(folder.path("clip.unheard-of"), 100); }),
              HasSubstr("clip.unheard-of: cannot be written"));
  {
    VideoWriter writer(folder.path("clip.mp4"), 64, 48);
    writer.write(numbered_frame(0).view());
    EXPECT_THAT(error_of<InvalidArgument>([&] { writer.write(numbered_frame(0, 8, 8).view()); }),
                HasSubstr("8x8, but the video is 64x48"));
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder.root()));
}

TEST_F(Video, AMissingFfmpegIsNamed) {
  folder.write("clip.mp4", "anything");
  const std::string programs = std::getenv("PATH");
  setenv("PATH", folder.root().c_str(), 1);
  EXPECT_THAT(error_of<DeviceFailure>([&] { read_video(folder.path("clip.mp4")); }),
              HasSubstr("install ffmpeg"));
  EXPECT_THAT(error_of<DeviceFailure>([&] { write_video(folder.path("new.mp4"), 1); }),
              HasSubstr("install ffmpeg"));
  setenv("PATH", programs.c_str(), 1);
}

TEST_F(Video, AWriterChecksItsRateItsFramesAndTheOrderOfItsCalls) {
  const std::filesystem::path path = folder.path("clip.mkv");
  for (const double rate : {0.0, -1.0, std::nan("")}) {
    EXPECT_THROW(VideoWriter(path, 64, 48, rate), InvalidArgument);
  }
  VideoWriter writer(path, 32, 24);
  EXPECT_THAT(error_of<InvalidArgument>([&] { writer.finish(); }), HasSubstr("at least one frame"));
  Image<std::uint8_t> wide(64, 24, 200);
  for (int y = 0; y < 24; ++y) std::fill_n(&wide(0, y), 32, 90);
  const ImageView<std::uint8_t> left_half{wide.data(), 32, 24, 64};
  writer.write(left_half);
  writer.finish();
  EXPECT_THROW(writer.write(left_half), InvalidArgument);
  EXPECT_THROW(writer.finish(), InvalidArgument);
  EXPECT_NEAR(read_video(path).at(0)(20, 13).g, 90, 2);
}

TEST_F(Video, AFolderGivesItsFramesInOrderAndAtTheirFullDepth) {
  folder.write_depth("frames/10.png", 4000);
  folder.write_depth("frames/9.png", 1000);
  folder.write_depth("frames/11.png", 1000, 4, 4);
  VideoReader reader(folder.root() / "frames");
  EXPECT_EQ(reader.expected_frames(), 3);
  for (const int value : {1000, 4000}) {
    EXPECT_EQ(std::get<Image<std::uint16_t>>(reader.read_grey().value())(0, 0), value);
  }
  EXPECT_THAT(error_of([&] { reader.read_grey(); }), HasSubstr("11.png: this frame is 4x4"));
}

}  // namespace
}  // namespace saccade::test

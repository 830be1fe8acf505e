// Every writer, with a limit on the size of files in place of a full disk.
#include <sys/resource.h>

#include <csignal>
#include <functional>

#include "draw/drawing.hpp"
#include "platform/output_file.hpp"
#include "saccade/video.hpp"
#include "support/scratch_folder.hpp"

namespace saccade::test {
namespace {

using testing::HasSubstr;
using Path = std::filesystem::path;

class FileSizeLimit {
 public:
  explicit FileSizeLimit(std::size_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    static_cast<void>(std::signal(SIGXFSZ, handler_));
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

class FullDisk : public testing::Test, protected ScratchFolder {
 protected:
  std::string error_with_room(std::size_t bytes, const std::function<void()>& action) {
    const FileSizeLimit limit(bytes);
    return error_of<DeviceFailure>(action);
  }

  void expect_only_the_earlier(const std::string& name) {
    EXPECT_EQ(read(name), "earlier") << name;
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(root()), {}), 1) << name;
  }

  /// The disk fills half way and at the last byte; then there is room again.
  void check(const std::string& name, const std::function<void(const Path&)>& save) {
    save(path(name));
    const std::string whole = read(name);
    write(name, "earlier");
    for (const std::size_t room : {whole.size() / 2, whole.size() - 1}) {
      EXPECT_THAT(error_with_room(room, [&] { save(path(name)); }),
                  HasSubstr(name + ": cannot be written"));
      expect_only_the_earlier(name);
    }
    save(path(name));
    EXPECT_TRUE(read(name) == whole) << name;
    std::filesystem::remove(path(name));
  }
};

TEST_F(FullDisk, IsAnErrorThatKeepsTheEarlierFileOfEveryKind) {
  const Image<FlowVector> field(64, 48, {1, 2});
  const std::vector<Vec3> points(1000);
  const Trajectory trajectory(1000);
  check("a.png", [&](const Path& to) { write_png(to, Image<Rgb>(64, 48).view()); });
  check("a.flo", [&](const Path& to) { write_flow(to, field.view()); });
  check("kitti.png", [&](const Path& to) { write_flow(to, field.view()); });
  check("cloud.ply", [&](const Path& to) { write_ply(to, PointCloud{points, points}); });
  check("mesh.ply",
        [&](const Path& to) { write_ply(to, Mesh{.vertices = points, .normals = points}); });
  check("a.txt", [&](const Path& to) { write_trajectory(to, trajectory); });
  check("a.log", [&](const Path& to) { write_trajectory_log(to, trajectory); });
  check("matches.csv", [&](const Path& to) { write_matches(to, {{{1, 2, 3, 4}}, {5}}); });
  check("a.svg", [&](const Path& to) { detail::Drawing::publish({Image<Rgb>(8, 6)}).write(to); });
}

TEST_F(FullDisk, LeavesSlamAbleToGoOnAndSaveAgain) {
  const Image<std::uint16_t> depth(24, 16, 1000);
  const Frame frame{.depth = {depth.view(), 1000}};
  Slam slam(Device({.backend = Backend::cpu}), {24, 24, 11.5F, 7.5F, 24, 16}, {.voxel_size = 0.1F});
  slam.process(frame);
  check("a.map", [&](const Path& to) { save_map(to, slam); });
  EXPECT_NE(slam.process(frame).status, TrackingStatus::lost);
}

TEST_F(FullDisk, AFileThatLostBytesIsNotCommittedOnceThereIsRoom) {
  write("a.log", "earlier");
  {
    detail::OutputFile file(path("a.log"));
    EXPECT_THAT(error_with_room(10, [&] { file.write(std::string(100'000, 'a')); }),
                HasSubstr("too large"));
    EXPECT_THAT(error_of<DeviceFailure>([&] { file.commit(); }), HasSubstr("too large"));
  }
  expect_only_the_earlier("a.log");
}

TEST_F(FullDisk, IsAnErrorForAVideoWhetherItComesEarlyOrAtTheEnd) {
  Image<Rgb> noise(320, 240);
  std::mt19937 random(1);
  for (Rgb& pixel : noise) pixel.g = static_cast<std::uint8_t>(random());
  check("a.avi", [&](const Path& to) {
    VideoWriter video(to, noise.width(), noise.height());
    video.write(noise.view());
    video.finish();
  });

  write("a.avi", "earlier");
  {
    const FileSizeLimit limit(1000);
    VideoWriter video(path("a.avi"), noise.width(), noise.height());
    EXPECT_THROW(for (int frame = 0; frame < 10'000; ++frame) video.write(noise.view()),
                 DeviceFailure);
    EXPECT_THROW(video.finish(), DeviceFailure);
  }
  expect_only_the_earlier("a.avi");
}

}  // namespace
}  // namespace saccade::test

// Trajectories and matrices, as people and their tools really save them.
#include "io/matrix_files.hpp"
#include "io/rigid.hpp"
#include "io/scratch_folder.hpp"

namespace saccade::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

class TextFiles : public testing::Test, protected ScratchFolder {
 protected:
  std::filesystem::path file(std::string_view text) {
    write("file.txt", text);
    return path("file.txt");
  }
  std::string trajectory_error(std::string_view text) {
    return error_of([&] { read_trajectory(file(text)); });
  }
};

TEST_F(TextFiles, ATrajectoryReadsTheSameInEveryOrdinaryForm) {
  for (const std::string_view text : {
           "1.5 1 -2 3 0 0 1 1\n2 0 0 0 0 0 0 1\n",
           "# timestamp tx ty tz qx qy qz qw\n\n  1.5  1 -2 3 0 0 1 1 # start\n2 0 0 0 0 0 0 1",
           "\uFEFF1.5\t1\t-2\t3\t0\t0\t1\t1\r\n2\t0\t0\t0\t0\t0\t0\t1\r\n\r\n",
           "1.5 1 -2 3 0 0 1 1\r2 0 0 0 0 0 0 1\r",
           "Run of 3 May\nt,x,y,z,qx,qy,qz,qw\n1.5,1,-2,3,0,0,1,1,good\n,,,\n2,0,0,0,0,0,0,1,\n",
           "\"1.5\";\"1\";\"-2\";\"3\";\"0\";\"0\";\"1\";\"1\"\n2;0;0;0;0;0;0;1\n",
           "1.5E+00, +1, -2., 3e0, 0, -0, .7071, .7071\n2, 0, 0, 0, 0, 0, 0, 1\n",
       }) {
    SCOPED_TRACE(text);
    const Trajectory trajectory = read_trajectory(file(text));
    ASSERT_EQ(trajectory.size(), 2);
    EXPECT_EQ(trajectory[0].timestamp, 1.5);
    EXPECT_THAT(trajectory[0].world_from_camera.translation, ElementsAre(1, -2, 3));
    EXPECT_THAT(trajectory[0].world_from_camera.rotation,
                Pointwise(DoubleNear(1e-15), {0, -1, 0, 1, 0, 0, 0, 0, 1}));
  }
}

TEST_F(TextFiles, ADoubtfulTrajectoryIsRefusedWithItsLineAndCause) {
  EXPECT_THAT(trajectory_error("1 0 0 0 0 0 0 1\r\n2 0 0 0 0\r\n"),
              HasSubstr("file.txt: line 2: a pose needs 8 numbers"));
  EXPECT_THAT(trajectory_error("1 0 0 0 0 1 0 0 0 0 1 0\n"), HasSubstr("not 12"));
  EXPECT_THAT(trajectory_error("1 0 0 1m 0 0 0 1\n"), HasSubstr("'1m' is not a number"));
  EXPECT_THAT(trajectory_error("n/a 0 0 0 0 0 0 1\n2 0 0 0 0 0 0 1\n"), HasSubstr("line 1: 'n/a'"));
  EXPECT_THAT(trajectory_error("#REF!,0,0,0,0,0,0,1\n"), HasSubstr("'#REF!' is not a number"));
  EXPECT_THAT(trajectory_error("nan 0 0 0 0 0 0 1\n"), HasSubstr("the timestamp is nan"));
  EXPECT_THAT(trajectory_error("1,5 0 0 0 0 0 0 1\n"), HasSubstr("decimal point"));
  EXPECT_THAT(trajectory_error("1,5;0;0;0;0;0;0;1\n"), HasSubstr("decimal point"));
  EXPECT_THAT(trajectory_error("# t x y z qw qx qy qz\n1 0 0 0 1 0 0 0\n"),
              HasSubstr("qw before qx"));
  EXPECT_THAT(trajectory_error({"\xff\xfe"
                                "1\0 \0",
                                6}),
              HasSubstr("UTF-16"));
  EXPECT_THAT(trajectory_error("# nothing\n"), HasSubstr("no poses"));
}

TEST_F(TextFiles, LostPosesStayInTheTrajectoryButAreNotFinite) {
  const Trajectory trajectory = read_trajectory(
      file("0 -inf -inf -inf -inf -inf -inf -inf\n1 NaN 0 0 0 0 0 1\n2 0 0 0 0 0 0 0\n"));
  ASSERT_EQ(trajectory.size(), 3);
  for (const StampedPose& pose : trajectory) {
    EXPECT_FALSE(detail::is_finite(pose.world_from_camera)) << pose.timestamp;
  }
}

TEST_F(TextFiles, AWrittenTrajectoryComesBackTheSame) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  const auto draw = [&] { return normal(random); };
  Trajectory written;
  for (const double timestamp : {0.0, 1e-9, 7.0, 1305031102.160400, 1305031102.1234567}) {
    written.push_back({timestamp,
                       {.rotation = detail::to_rotation({draw(), draw(), draw(), draw()}),
                        .translation = {draw(), 1e6 * draw(), 1e-6 * draw()}}});
  }
  write_trajectory(path("out.txt"), written);
  EXPECT_THAT(read("out.txt"), HasSubstr("\n1305031102.160400 "));

  const Trajectory stored = read_trajectory(path("out.txt"));
  ASSERT_EQ(stored.size(), written.size());
  for (std::size_t i = 0; i < stored.size(); ++i) {
    EXPECT_EQ(stored[i].timestamp, written[i].timestamp);
    EXPECT_EQ(stored[i].world_from_camera.translation, written[i].world_from_camera.translation);
    EXPECT_THAT(stored[i].world_from_camera.rotation,
                Pointwise(DoubleNear(1e-14), written[i].world_from_camera.rotation));
  }
}

TEST_F(TextFiles, APoseMatrixIsMadeExactOrRefused) {
  const Pose pose = detail::read_pose_matrix(file("0 -1.001 0 4\n1 0 0 5\n0 0 1 6\n0 0 0 1\n"));
  EXPECT_THAT(pose.translation, ElementsAre(4, 5, 6));
  EXPECT_THAT(pose.rotation, Pointwise(DoubleNear(1e-3), {0, -1, 0, 1, 0, 0, 0, 0, 1}));
  EXPECT_THAT((pose * inverse(pose)).rotation, Pointwise(DoubleNear(1e-15), Pose{}.rotation));

  const auto error = [&](std::string_view text) {
    return error_of([&] { detail::read_pose_matrix(file(text)); });
  };
  EXPECT_THAT(error("1 0 0 0\n0 1 0 0\n0 0 1 0\n"), HasSubstr("there are 12"));
  EXPECT_THAT(error("1 0 0 0\n0 1 0 0\n0 0 1 0\n4 5 6 1\n"), HasSubstr("0 0 0 1"));
  EXPECT_THAT(error("1 0 0 0\n0 -1 0 0\n0 0 1 0\n0 0 0 1\n"), HasSubstr("not a rotation"));
}

TEST_F(TextFiles, ACameraMatrixMayComeFromNumPyButNotTransposed) {
  EXPECT_EQ(detail::read_camera_matrix(file("[[585.  0. 320.]\n [0. -580. 240.]\n [0. 0. 1.]]")),
            (Camera{585, -580, 320, 240}));
  EXPECT_THAT(error_of([&] { detail::read_camera_matrix(file("585 0 0\n0 585 0\n320 240 1\n")); }),
              HasSubstr("'fx 0 cx'"));
}

}  // namespace
}  // namespace saccade::test

// Trajectories and matrices, as people and their tools really save them.
#include "core/rigid.hpp"
#include "io/text/matrix_files.hpp"
#include "support/scratch_folder.hpp"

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
           "#QW,QZ,QY,QX,TX,TY,TZ,Timestamp\n1,1,0,0,1,-2,3,1.5\n1,0,0,0,0,0,0,2\n",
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
  EXPECT_THAT(trajectory_error("1 0 0 0 0 2 0 0 0 0 1 0\n"), HasSubstr("not 12"));
  EXPECT_THAT(trajectory_error("1 0 0 1m 0 0 0 1\n"), HasSubstr("'1m' is not a number"));
  EXPECT_THAT(trajectory_error("n/a 0 0 0 0 0 0 1\n2 0 0 0 0 0 0 1\n"), HasSubstr("line 1: 'n/a'"));
  EXPECT_THAT(trajectory_error("#REF!,0,0,0,0,0,0,1\n"), HasSubstr("'#REF!' is not a number"));
  EXPECT_THAT(trajectory_error("nan 0 0 0 0 0 0 1\n"), HasSubstr("the timestamp is nan"));
  EXPECT_THAT(trajectory_error("1,5 0 0 0 0 0 0 1\n"), HasSubstr("decimal point"));
  EXPECT_THAT(trajectory_error("1,5;0;0;0;0;0;0;1\n"), HasSubstr("decimal point"));
  EXPECT_THAT(trajectory_error("# t a b c qw qx qy qz\n1 0 0 0 1 0 0 0\n"),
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

TEST_F(TextFiles, ARemarkMayFollowAMatrixsRowButNotStandForANumber) {
  EXPECT_EQ(detail::read_pose_matrix(file("1 0 0 4 x row\n0 1 0 5\n0 0 1 6\n0 0 0 1 end\n")),
            (Pose{.translation = {4, 5, 6}}));
  EXPECT_EQ(detail::read_camera_matrix(file("5 0 3 px\n0 6 2 px\n0 0 1\n")), (Camera{5, 6, 3, 2}));
  EXPECT_THAT(
      error_of([&] { detail::read_camera_matrix(file("5 0 3\n0 6 2\n0 0 1\n1 2 3 4 n/a\n")); }),
      HasSubstr("'n/a' is not a number"));
}

TEST_F(TextFiles, ACameraMatrixMayComeFromNumPyButNotTransposed) {
  EXPECT_EQ(detail::read_camera_matrix(file("[[585.  0. 320.]\n [0. -580. 240.]\n [0. 0. 1.]]")),
            (Camera{585, -580, 320, 240}));
  EXPECT_THAT(error_of([&] { detail::read_camera_matrix(file("585 0 0\n0 585 0\n320 240 1\n")); }),
              HasSubstr("'fx 0 cx'"));
}

TEST_F(TextFiles, ACameraMatrixMayBeFollowedByALens) {
  EXPECT_EQ(detail::read_camera_matrix(file("5 0 3\n0 6 2\n0 0 1\n1 2 3 4 5 0 0 0\n")).distortion,
            (Distortion{1, 2, 3, 4, 5}));
  EXPECT_EQ(detail::read_camera_matrix(file("5 0 3 0 6 2 0 0 1 1 2 3 4 5 6 7 8")).distortion,
            (Distortion{1, 2, 3, 4, 5, 6, 7, 8}));
  EXPECT_THAT(error_of([&] {
                detail::read_camera_matrix(file("5 0 3 0 6 2 0 0 1 1 2 3 4 5 6 7 8 9 0 0 0"));
              }),
              HasSubstr("coefficient 9 is 9"));
}

TEST_F(TextFiles, ACamerasJsonMayComeFromAnyOfTheUsualPrograms) {
  const auto read_json = [&](std::string_view text) {
    write("camera.json", text);
    return read_camera(path("camera.json")).camera;
  };
  for (
      const std::string_view text : {
          R"({"width": 8, "height": 6, "intrinsic_matrix": [5, 0, 0, 0, 6, 0, 3, 2, 1], "D": [1, 2]})",
          R"({"width": "8", "height": 6.0, "K": [[5, 0, 3], [0, 6, 2], [0, 0, 1]], "k1": 1, "k2": 2})",
          R"({"image_width": 8, "image_height": 6, // OpenCV
               "camera_matrix": {"rows": 3, "data": [5, 0, 3, 0, 6, 2, 0, 0, 1]},
               "distortion_coefficients": {"data": [1, 2, 0, 0, 0]}})",
          R"({"width": 8, "height": 6, "fx": 5, "fy": 6, "ppx": 3, "ppy": 2, "coeffs": [1, 2]})",
      }) {
    EXPECT_EQ(read_json(text), (Camera{5, 6, 3, 2, 8, 6, {1, 2}})) << text;
  }
  const auto error = [&](std::string_view text) { return error_of([&] { read_json(text); }); };
  EXPECT_THAT(error("{\n\"width\": "), HasSubstr("line 2"));
  EXPECT_THAT(error("[1, 2]"), HasSubstr("there are 0"));
  EXPECT_THAT(error(R"({"K": [5, 0, 3, 0, null, 2, 0, 0, 1]})"), HasSubstr("holds 'null'"));
  EXPECT_THAT(error(R"({"fx": "5 px"})"), HasSubstr("\"fx\" holds '5 px'"));
  EXPECT_THAT(error(R"({"K": [5, 0, 3, 0, 6, 2, 0, 0, 1], "D": [1], "model": "omni"})"),
              HasSubstr("the lens model is 'omni'"));
}

TEST_F(TextFiles, ALogComesBackTheSameOrIsRefusedWithItsLine) {
  const Pose pose{detail::to_rotation({1, 2, 3, 4}), {0.1, 1e6, -3}};
  write_trajectory_log(path("out.log"), {{3, pose}, {7, {.translation = {NAN, NAN, NAN}}}});
  EXPECT_THAT(read("out.log"), testing::StartsWith("3 3 4\n"));
  const Trajectory stored = read_trajectory(path("out.log"));
  ASSERT_EQ(stored.size(), 2);
  EXPECT_EQ(stored[0].world_from_camera.translation, pose.translation);
  EXPECT_THAT(stored[0].world_from_camera.rotation, Pointwise(DoubleNear(1e-14), pose.rotation));
  EXPECT_EQ(stored[1].timestamp, 7);
  EXPECT_FALSE(detail::is_finite(stored[1].world_from_camera));

  EXPECT_THAT(trajectory_error(read("out.log") + "8 8 9\n1 0 0 0\n"),
              HasSubstr("line 11: the last"));
  EXPECT_THAT(trajectory_error("0 0 1\n1 0 0 0\n0 1 0\n"), HasSubstr("line 3: expected 4"));
  EXPECT_THAT(trajectory_error("2 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1"), HasSubstr("not a rotation"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { write_trajectory_log(path("out.log"), {{0.5}}); }),
              HasSubstr("no clock"));
}

}  // namespace
}  // namespace saccade::test

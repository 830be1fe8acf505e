#include "fuzz/targets.hpp"

#include <cstring>
#include <fstream>

#include "fuzz/tiny_bags.hpp"
#include "io/images/encoders.hpp"
#include "io/recordings/open_recording.hpp"
#include "io/video/video_decoder.hpp"
#include "saccade/io.hpp"
#include "slam/saved_map.hpp"

namespace saccade::test {
namespace {

using namespace std::string_literals;
using Path = std::filesystem::path;

constexpr Camera kTinyCamera{2, 2, 0.5F, 0.5F};
const std::string kIdentity = "1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n";

/// What `write(path)` writes.
template <class Write>
std::string bytes_of(const Path& path, const Write& write) {
  write(path);
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

template <class Pixel>
std::string png_of(const Path& path, const Image<Pixel>& image) {
  return bytes_of(path, [&](const Path& to) { write_png(to, image.view()); });
}

void write_tiny_depth(const Path& path) {
  std::filesystem::create_directories(path.parent_path());
  write_png(path, Image<std::uint16_t>(2, 2, 1000).view());
}

/// Each chunk's CRC, and the Adler sum of pixels that are stored in one block.
void mend_png(std::string& bytes) {
  constexpr std::size_t kChunkFrame = 12;
  constexpr std::size_t kStoredHeader = 7;
  for (std::size_t at = 8; at + kChunkFrame <= bytes.size();) {
    std::size_t length = 0;
    for (const unsigned char byte : bytes.substr(at, 4)) length = length << 8U | byte;
    if (length > bytes.size() - at - kChunkFrame) return;
    const std::string type = bytes.substr(at + 4, 4);
    std::string data = bytes.substr(at + 8, length);
    if (type == "IDAT" && length >= kStoredHeader + 4 && data[2] == 1) {
      const auto* const pixels = reinterpret_cast<const Bytef*>(&data[kStoredHeader]);
      data.replace(length - 4, 4, big_endian(adler32(1, pixels, length - kStoredHeader - 4)));
    }
    bytes.replace(at, length + kChunkFrame, chunk(type, data));
    at += length + kChunkFrame;
  }
}

/// The stated length and the CRC.
void mend_map(std::string& bytes) {
  const std::uint64_t size = bytes.size();
  if (size < 24) return;
  std::memcpy(&bytes[12], &size, sizeof(size));
  const std::uint32_t checksum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), size - 4);
  std::memcpy(&bytes[size - 4], &checksum, sizeof(checksum));
}

/// So that a list names only files in its own folder.
void drop_slashes(std::string& bytes) {
  std::erase_if(bytes, [](char c) { return c == '/' || c == '\\'; });
}

void read_still(const Path& file) {
  read_grey_full_depth(file);
  read_color(file);
}

void read_whole(const Sequence& sequence) {
  for (const SequenceFrame& frame : sequence) static_cast<void>(frame);
  static_cast<void>(sequence.color());
  static_cast<void>(poses_at(sequence.ground_truth(), sequence.timestamps()));
}

void read_recording(const Path& path) {
  read_whole(open_sequence(path, {.camera = kTinyCamera, .threads = 1, .color = true}));
}

void read_its_folder(const Path& file) { read_recording(file.parent_path()); }

std::vector<std::string> raw_seeds() {
  const std::string depth = "\2\0\0\0\2\0\0\0abcdefgh"s;
  const std::string with_color = depth + depth.substr(0, 8) + "rgbRGBrgbRGB";
  return {depth + depth + depth, with_color + with_color};
}

FuzzTarget depth_png(const Path& folder) {
  const std::string each_filter = "\0abcdef\1ghijkl\2mnopqr\3stuvwx\4yzABCD"s;
  return {folder / "a",
          {grey_png(3, 5, 16, each_filter, 0, Z_NO_COMPRESSION), grey_png(3, 5, 16, each_filter),
           grey_png(2, 1, 16, {0, 1, 2, 0, 3, 4}, 1)},
          read_depth_png,
          mend_png};
}

FuzzTarget png(const Path& folder) {
  constexpr std::size_t kAfterHeader = 33;
  const std::string exif = "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"s;
  std::string palette = grey_png(4, 1, 2, "\0\x14"s, 0, Z_NO_COMPRESSION);
  palette[25] = 3;
  palette.insert(kAfterHeader, chunk("PLTE", "rgbRGB") + chunk("tRNS", "a") + chunk("eXIf", exif));
  return {folder / "a",
          {png_of(folder / "a", color_noise(5, 3)), palette,
           grey_png(2, 1, 16, {0, 1, 2, 0, 3, 4}, 1, Z_NO_COMPRESSION)},
          read_still,
          mend_png};
}

FuzzTarget jpeg(const Path& folder) {
  const Image<Rgb> noise = color_noise(9, 9);
  return {folder / "a",
          {encode_jpeg(noise.data(), 9, 5, JCS_GRAYSCALE, 1, 6),
           encode_jpeg(noise.data(), 9, 5, JCS_RGB, 3, 3, true),
           encode_jpeg(noise.data(), 3, 2, JCS_CMYK, 4, 8)},
          read_still};
}

FuzzTarget tiff(const Path& folder) {
  FuzzTarget target{.file = folder / "a", .read = read_still};
  for (const TiffLayout layout :
       {TiffLayout{.samples = 1, .photometric = PHOTOMETRIC_MINISWHITE, .orientation = 6},
        {.bits = 16, .planar = true, .compression = COMPRESSION_LZW},
        {.samples = 4, .tiled = true, .compression = COMPRESSION_ADOBE_DEFLATE},
        {.tiled = true, .compression = COMPRESSION_JPEG}}) {
    target.seeds.push_back(
        bytes_of(target.file, [&](const Path& to) { write_tiff(to, color_noise(3, 17), layout); }));
  }
  return target;
}

FuzzTarget flow(const Path& folder) {
  const auto write = [](const Path& to) {
    write_flow(to, Image<FlowVector>(3, 2, {1, -2}).view());
  };
  return {folder / "a",
          {bytes_of(folder / "a.flo", write), bytes_of(folder / "a.png", write)},
          read_flow,
          [](std::string& bytes) {
            if (!bytes.starts_with("PIEH")) mend_png(bytes);
          }};
}

FuzzTarget matches(const Path& folder) {
  return {folder / "a",
          {"x1,y1,x2,y2,distance\npx,px,px,px,bits\n1.5,2,\"1,234.5\",-4e1,5 # a\nnan,1,2,3,4\n",
           "\uFEFFTitle\r\nsrc_x;src_y;dst_x;dst_y\r\n1,5;\u22122;1\u00A0234,5;4\r\n;;\r\n",
           "# u0 v0 u1 v1\n[1 2 3 4]\n5\t6 7 8\n", ",1,2,3,4\n,5,6,7,8\n"},
          read_matches};
}

FuzzTarget points(const Path& folder) {
  return {folder / "a",
          {"x,y\n1.5,2\nnan,3\n", "id;Y;X\r\n0;1,5;2\r\n", ",1,2\n,3,4\n", "1 2\n3 4"},
          read_points};
}

FuzzTarget sightings(const Path& folder) {
  return {folder / "a",
          {"x,y,X,Y,Z\npx,px,m,m,m\n1,2,3,4,5\n", "# x y z u v\n1 2 3 4 nan\n"},
          read_sightings};
}

FuzzTarget trajectory(const Path& folder) {
  write_tiny_depth(folder / "0.png");
  write_tiny_depth(folder / "2.png");
  const Sequence sequence = open_sequence(folder, {.camera = kTinyCamera});
  return {folder / "a.txt",
          {"# timestamp tx ty tz qx qy qz qw\n0 1 -2 3 0 0 1 1 first\n2.01,0,0,0,0,0,0,1\n",
           "0 0 1\n" + kIdentity + "1 1 2\n" + kIdentity + "2 2 3\n" + kIdentity,
           "1 0 0 4 0 1 0 5 0 0 1 6 0 0 0 1\n", kIdentity + kIdentity,
           "#t [ns],frame,id_of,x [mm],y,z,q_w,q_x,q_y,q_z\n1700000000000000000,0,,1,2,3,1,0,0,0\n",
           "sec nanosec x y z rx ry rz rw\n1 2 3 4 5 0 0 0 1 7\n"},
          [sequence](const Path& file) {
            const Trajectory poses = sequence.read_poses(file);
            static_cast<void>(absolute_trajectory_error(poses, poses));
          }};
}

FuzzTarget icl_trajectory(const Path& folder) {
  FuzzTarget target = trajectory(folder);
  target.file = folder / "a.gt.sim";
  target.seeds = {"0 -1 0 4\n1 0 0 5\n0 0 1 6\n\n1 0 0 0\n0 1 0 0\n0 0 1 0\n"};
  return target;
}

FuzzTarget camera_text(const Path& folder) {
  return {folder / "a.txt",
          {"[[585. 0. 320.]\n [0. -580. 240.]\n [0 0 1]]\n1 2 3 4 5\n", kIdentity},
          read_camera};
}

FuzzTarget camera_json(const Path& folder) {
  write_tiny_depth(folder / "depth/0.png");
  return {folder / "camera.json",
          {R"({"width": 2, "height": 2, "intrinsic_matrix": [5,0,0,0,6,0,3,2,1], "D": [1, 2]})",
           R"({"camera": {"K": {"data": [[5,0,3],[0,6,2],[0,0,1]]}, "k1": 1, "scale": 0.001}})",
           R"({"fx": "5", "fy": 6, "ppx": 3, "ppy": 2, "coeffs": [1], "model": "plumb"} // a)"},
          [](const Path& file) { open_sequence(file.parent_path()); }};
}

FuzzTarget frame_list(const Path& file, std::string seed) {
  for (const char* name : {"depth 0.png", "depth1.png", "rgb.png"}) {
    write_tiny_depth(file.parent_path() / name);
  }
  return {file, {std::move(seed)}, read_its_folder, drop_slashes};
}

FuzzTarget tum_list(const Path& folder) {
  std::filesystem::create_symlink("depth.txt", folder / "rgb.txt");
  return frame_list(folder / "depth.txt",
                    "# time name\n1.5 depth1.png\n1.25,\"depth 0.png\"\n2 absent.png\n");
}

FuzzTarget associations(const Path& folder) {
  return frame_list(folder / "associations.txt",
                    "0 depth 0.png 0.01 rgb.png\n1.01 rgb.png 1 depth1.png\n");
}

FuzzTarget frame_name(const Path& folder) {
  write_tiny_depth(folder / "1.png");
  return {folder / "name",
          {"frame-007.25", "2"},
          [](const Path& file) {
            std::string name;
            std::getline(std::ifstream(file), name, '\0');
            const Path link = file.parent_path() / (name.substr(0, 200) + "_.png");
            std::filesystem::create_symlink("1.png", link);
            read_its_folder(file);
            std::filesystem::remove(link);
          },
          drop_slashes};
}

FuzzTarget pose_matrix(const Path& folder) {
  write_tiny_depth(folder / "frame-0.depth.png");
  return {folder / "frame-0.pose.txt",
          {"0 -1.001 0 4 first\n1 0 0 5\n0 0 1 6\n0 0 0 1\n"},
          read_its_folder};
}

FuzzTarget scannet_camera(const Path& folder) {
  write_tiny_depth(folder / "depth/0.png");
  std::filesystem::create_directory(folder / "intrinsic");
  return {folder / "intrinsic/intrinsic_depth.txt",
          {"578 0 319.5 0\n0 580 243.5 0\n0 0 1 0\n0 0 0 1\n"},
          [folder](const Path&) { open_sequence(folder); }};
}

FuzzTarget icl_depth(const Path& folder) {
  write_tiny_depth(folder / "scene_00_0000.png");
  return {folder / "scene_00_0000.depth", {"1.5 2 1e+07\n3.25 "}, read_its_folder};
}

FuzzTarget icl_pose(const Path& folder) {
  const FuzzTarget depth = icl_depth(folder);
  write_bytes(depth.file, depth.seeds[0]);
  return {folder / "scene_00_0000.txt",
          {"cam_pos = [1, 2, 3]';\ncam_dir = [0, 0, 2]';\ncam_up = [0, 1, 0]';\n"
           "cam_right = [1.33, 0, 0]';\n"},
          [sequence = open_sequence(folder, {.camera = kTinyCamera})](const Path&) {
            static_cast<void>(sequence.ground_truth());
          }};
}

FuzzTarget raw(const Path& folder) { return {folder / "a.raw", raw_seeds(), read_recording}; }

FuzzTarget pipe(const Path& folder) {
  std::vector<std::string> seeds = raw_seeds();
  seeds.emplace_back("depth 2 1 0.5\nabcdcolor 2 2\nrgbRGBrgbRGBdepth 2 1\r\nefgh");
  return {folder / "a", seeds, [](const Path& file) {
            const auto frames =
                detail::open_piped_recording(file, {.camera = kTinyCamera, .color = true})->begin();
            for (; !frames->empty(); frames->pop()) static_cast<void>(frames->front());
          }};
}

FuzzTarget camera_yaml(const Path& folder) {
  return {folder / "a.yaml",
          {"%YAML:1.0\nCamera.fx: 5\nCamera.fy: 6\nCamera.cx: 3\nCamera.cy: 2\nCamera.k1: 1\n",
           "cam0: &a\n  intrinsics: [5, 6, 3, 2]\n  distortion_model: equidistant\n"
           "  distortion_coeffs: [1, 2, 3, 4]\n  resolution: [2, 2]\ncam1: *a\n"},
          read_camera};
}

FuzzTarget camera_xml(const Path& folder) {
  return {folder / "a.xml",
          {"<s><w>2</w><h>2</h><K><rows>3</rows><data>5 0 3\n0 6 2 0 0 1</data></K><D>1 2</D></s>"},
          read_camera};
}

FuzzTarget netpbm(const Path& folder) {
  return {folder / "a",
          {"P5 # a\n2 1 65535\nabcd", "P6\n1 2\n255\nrgbRGB", "P2 2 2 999\n1 2\n3 400\n",
           "Pf\n1 2\n-1.0\nabcdefgh"},
          read_still};
}

FuzzTarget npy(const Path& folder) {
  const std::string start = "\x93NUMPY\1\0\x40\0"s;
  return {folder / "a",
          {start + "{'descr': '<f2', 'fortran_order': True, 'shape': (2, 1, 3), }\nabcdefghijkl",
           start + "{'descr': '>i4', 'fortran_order': False, 'shape': (1, 2), }\nabcdefgh"},
          read_still};
}

FuzzTarget bag(const Path& file, std::vector<std::string> seeds) {
  return {file, std::move(seeds), [](const Path& path) {
            const Sequence sequence = open_sequence(path, {.threads = 1, .color = true});
            read_whole(sequence);
            static_cast<void>(sequence.odometry());
          }};
}

FuzzTarget mcap(const Path& folder) {
  return bag(folder / "a.mcap", {tiny_mcap(""), tiny_mcap("zstd"), tiny_mcap("lz4")});
}

FuzzTarget ros1_bag(const Path& folder) {
  return bag(folder / "a.bag", {tiny_ros1_bag("none"), tiny_ros1_bag("bz2")});
}

FuzzTarget db3(const Path& folder) {
  return bag(folder / "a.db3", {bytes_of(folder / "a.db3", write_tiny_db3)});
}

/// What ffprobe prints, an empty line, and what ffmpeg does.
FuzzTarget video_stream(const Path& folder) {
  return {
      folder / "a",
      {"width=2\nheight=1\navg_frame_rate=25/2\nnb_frames=N/A\nformat_name=avi\nduration=0.2\n\n"
       "P6\n2 1\n255\nrgbRGBP6\n1 2\n255\nrgbRGB"},
      [](const Path& file) {
        std::string facts = bytes_of(file, [](const Path&) {});
        facts.resize(std::min(facts.find("\n\n"), facts.size()));
        detail::parse_video_facts(file, facts);
        const detail::File stream = detail::open_for_reading(file);
        static_cast<void>(std::fseek(stream.get(), std::ssize(facts) + 2, SEEK_SET));
        for (Image<Rgb> frame; detail::read_video_frame(file, stream.get(), frame);) {
        }
      }};
}

/// One block and two linked keyframes. What loads must also bear being scanned on from.
FuzzTarget map(const Path& folder) {
  constexpr Camera kCamera{24, 24, 11.5F, 7.5F, 24, 16};
  const Device cpu({.backend = Backend::cpu, .threads = 1});
  const SlamOptions options{.voxel_size = 0.25F,
                            .max_depth = 1.5F,
                            .memory_budget = 1U << 18U,
                            .initial_pose = {.translation = {1, 1, 0}}};
  const auto scan = [=, depth = Image<std::uint16_t>(kCamera.width, kCamera.height, 1000),
                     color = color_noise(kCamera.width, kCamera.height)](Slam& slam) {
    const Frame frame{.depth = {depth.view(), 1000}, .color = {color.view()}};
    return slam.process(frame);
  };
  Slam first(cpu, kCamera, options);
  scan(first);
  detail::SavedMap saved = detail::SavedMap::of(first);
  auto& [keyframes, odometry_edges, loop_edges] = saved.keyframe_map.graph;
  keyframes.at(0).landmarks = {{{0, 0, 1}}, {{}}};
  keyframes.push_back(keyframes[0]);
  odometry_edges = loop_edges = {{0, 1}};
  Slam linked = std::move(saved).resume(cpu, kCamera, options);
  return {folder / "a",
          {bytes_of(folder / "a", [&](const Path& to) { save_map(to, linked); })},
          [=](const Path& file) {
            Slam slam = load_map(file, cpu, kCamera, options);
            scan(slam);
            static_cast<void>(slam.mesh());
            static_cast<void>(slam.render_model());
          },
          mend_map};
}

constexpr FuzzRecipe kRecipes[]{{"depth_png", depth_png},
                                {"png", png},
                                {"jpeg", jpeg},
                                {"tiff", tiff},
                                {"flow", flow},
                                {"matches", matches},
                                {"points", points},
                                {"sightings", sightings},
                                {"trajectory", trajectory},
                                {"icl_trajectory", icl_trajectory},
                                {"camera_text", camera_text},
                                {"camera_json", camera_json},
                                {"tum_list", tum_list},
                                {"associations", associations},
                                {"frame_name", frame_name},
                                {"pose_matrix", pose_matrix},
                                {"scannet_camera", scannet_camera},
                                {"icl_depth", icl_depth},
                                {"icl_pose", icl_pose},
                                {"raw", raw},
                                {"pipe", pipe},
                                {"camera_yaml", camera_yaml},
                                {"camera_xml", camera_xml},
                                {"netpbm", netpbm},
                                {"npy", npy},
                                {"mcap", mcap},
                                {"ros1_bag", ros1_bag},
                                {"db3", db3},
                                {"video_stream", video_stream},
                                {"map", map}};

}  // namespace

bool FuzzTarget::accepts(std::string bytes) const {
  if (mend) mend(bytes);
  write_bytes(file, bytes);
  try {
    read(file);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::span<const FuzzRecipe> fuzz_recipes() { return kRecipes; }

void write_bytes(const Path& path, std::string_view bytes) {
  std::filesystem::remove(path);  // ext4 writes a truncated file to the disk as it is closed.
  std::ofstream(path, std::ios::binary) << bytes;
}

}  // namespace saccade::test

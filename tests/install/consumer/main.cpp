// Fuses a wall one metre away through the installed library, and checks where it comes out.
#include <algorithm>
#include <cmath>
#include <saccade/saccade.hpp>

int main() {
  const saccade::Device device({.backend = saccade::Backend::cpu});
  const saccade::Camera camera{200, 200, 79.5, 59.5, 160, 120};
  const saccade::Image<float> metres(camera.width, camera.height, 1);
  saccade::TsdfVolume volume(device);
  for (int frame = 0; frame < 5; ++frame) {
    volume.integrate(saccade::DepthView(metres.view()), camera, {});
  }
  const saccade::Mesh mesh = volume.mesh();
  saccade::write_ply("wall.ply", mesh);
  // Reading a still needs every codec to be linked.
  saccade::write_png("grey.png", saccade::Image<std::uint8_t>(4, 3).view());
  if (saccade::read_grey("grey.png").width() != 4) {
    return 1;
  }
  const auto on_the_wall = [](const saccade::Vec3& p) { return std::abs(p.z - 1) < 0.005F; };
  return !mesh.vertices.empty() && std::ranges::all_of(mesh.vertices, on_the_wall) ? 0 : 1;
}

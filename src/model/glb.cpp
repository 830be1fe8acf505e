// Binary glTF 2.0: a header, a chunk of JSON, and a chunk with the arrays and the texture.
#include <nlohmann/json.hpp>

#include "core/vec3.hpp"
#include "io/images/jpeg_writer.hpp"
#include "model/textured_mesh.hpp"
#include "platform/output_file.hpp"

namespace saccade::detail {
namespace {

using nlohmann::json;

constexpr int kJpegQuality = 92;

// These numbers are OpenGL's.
constexpr int kFloat = 5126;
constexpr int kUnsignedInt = 5125;
constexpr int kVertexTarget = 34962;
constexpr int kIndexTarget = 34963;

template <class Values>
std::string_view bytes_of(const Values& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0])};
}

void pad(std::string& chunk, char filler) { chunk.append((4 - chunk.size() % 4) % 4, filler); }

}  // namespace

void write_glb(const std::filesystem::path& path, const TexturedMesh& model,
               const Pose& floor_from_mesh) {
  const Pose gltf_from_mesh = Pose{.rotation = {1, 0, 0, 0, 0, 1, 0, -1, 0}} * floor_from_mesh;
  std::vector<Vec3> vertices = model.mesh.vertices;
  std::vector<Vec3> normals = model.mesh.normals;
  Vec3 low{INFINITY, INFINITY, INFINITY};
  Vec3 high{-INFINITY, -INFINITY, -INFINITY};
  for (Vec3& vertex : vertices) {
    vertex = gltf_from_mesh * vertex;
    low = {std::min(low.x, vertex.x), std::min(low.y, vertex.y), std::min(low.z, vertex.z)};
    high = {std::max(high.x, vertex.x), std::max(high.y, vertex.y), std::max(high.z, vertex.z)};
  }
  for (Vec3& normal : normals) normal = vec3::rotate(gltf_from_mesh, normal);

  // The light is in the photos already, so the material is unlit.
  json gltf = json::parse(R"({
    "asset": {"version": "2.0", "generator": "Saccade"},
    "extensionsUsed": ["KHR_materials_unlit"],
    "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2},
                                "indices": 3, "material": 0}]}],
    "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicFactor": 0},
                   "extensions": {"KHR_materials_unlit": {}}}],
    "textures": [{"source": 0}], "images": [{"bufferView": 4, "mimeType": "image/jpeg"}]})");
  std::string binary;
  const auto add_view = [&](std::string_view bytes) {
    gltf["bufferViews"].push_back(
        {{"buffer", 0}, {"byteOffset", binary.size()}, {"byteLength", bytes.size()}});
    pad(binary.append(bytes), 0);
  };
  const auto add_array = [&](std::string_view bytes, std::size_t count, const char* type,
                             int component) {
    gltf["accessors"].push_back({{"bufferView", gltf["bufferViews"].size()},
                                 {"componentType", component},
                                 {"count", count},
                                 {"type", type}});
    add_view(bytes);
    gltf["bufferViews"].back()["target"] = component == kFloat ? kVertexTarget : kIndexTarget;
  };
  gltf["bufferViews"] = json::array();
  add_array(bytes_of(vertices), vertices.size(), "VEC3", kFloat);
  gltf["accessors"][0]["min"] = {low.x, low.y, low.z};
  gltf["accessors"][0]["max"] = {high.x, high.y, high.z};
  add_array(bytes_of(normals), normals.size(), "VEC3", kFloat);
  add_array(bytes_of(model.coordinates), vertices.size(), "VEC2", kFloat);
  add_array(bytes_of(model.mesh.triangles), 3 * model.mesh.triangles.size(), "SCALAR",
            kUnsignedInt);
  add_view(encode_jpeg(model.texture, kJpegQuality));
  gltf["buffers"].push_back({{"byteLength", binary.size()}});
  std::string text = gltf.dump();
  pad(text, ' ');

  OutputFile file(path);
  const auto write_number = [&](std::size_t number) {
    file.write(bytes_of(std::array{static_cast<std::uint32_t>(number)}));
  };
  constexpr std::size_t kHeadersBytes = 12 + 8 + 8;
  file.write("glTF");
  write_number(2);
  write_number(kHeadersBytes + text.size() + binary.size());
  write_number(text.size());
  file.write("JSON" + text);
  write_number(binary.size());
  file.write({"BIN\0", 4});
  file.write(binary);
  file.commit();
}

}  // namespace saccade::detail

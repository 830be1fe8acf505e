// JSON, YAML and XML, as one flat list of named values.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace saccade::detail {

struct DocumentEntry {
  /// It is the path of the object that has the key, such as "/cam0", and empty at the top.
  /// ORB-SLAM's "Camera.fx" is the key "fx" of "/Camera".
  std::string object;
  std::string key;
  /// A list of lists, and an OpenCV matrix, are given row by row.
  std::vector<std::string> values;
};

using Document = std::vector<DocumentEntry>;

Document read_json(const std::filesystem::path& path);
/// Of several documents in the file, it reads the first.
Document read_yaml(const std::filesystem::path& path);
Document read_xml(const std::filesystem::path& path);

}  // namespace saccade::detail

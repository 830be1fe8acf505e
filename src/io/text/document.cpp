#include "io/text/document.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#include <sstream>

#include "io/text/text_table.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kMaxDepth = 64;

/// Refuses deep nesting before a tree is built. The wheel's yaml-cpp would run out of stack.
class YamlDepthCheck final : public YAML::EventHandler {
 public:
  explicit YamlDepthCheck(const std::filesystem::path& path) : path_(path) {}

 private:
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  using Anchor = YAML::anchor_t;
  using Style = YAML::EmitterStyle::value;

  void enter() {
    if (++depth_ > kMaxDepth)
      throw file_error<LimitExceeded>(path_, "the limit is {} levels", kMaxDepth);
  }

  void OnSequenceStart(Mark, Text, Anchor, Style) override { enter(); }
  void OnMapStart(Mark, Text, Anchor, Style) override { enter(); }
  void OnSequenceEnd() override { --depth_; }
  void OnMapEnd() override { --depth_; }
  void OnDocumentStart(Mark) override {}
  void OnDocumentEnd() override {}
  void OnNull(Mark, Anchor) override {}
  void OnAlias(Mark, Anchor) override {}
  void OnScalar(Mark, Text, Anchor, Text) override {}

  const std::filesystem::path& path_;
  int depth_ = 0;
};

/// Walks a tree. YAML's aliases can make an endless one of a few bytes, so it keeps count.
class Flattener {
 public:
  explicit Flattener(const std::filesystem::path& path) : path_(path) {}

  template <class Node>
  Document flatten(const Node& root) {
    add(root, "", "", 0);
    return std::move(entries_);
  }

 private:
  // NOLINTBEGIN(misc-no-recursion): charge() bounds the depth.
  void add(const Json& node, const std::string& object, const std::string& key, int depth) {
    charge(object, key, depth);
    if (node.is_object()) {
      for (const auto& [name, child] : node.items()) add_member(child, object, key, name, depth);
    } else if (node.is_array()) {
      for (std::size_t index = 0; index < node.size(); ++index) {
        if (node[index].is_null()) add_gap(object, key);
        add(node[index], object, item_key(key, index, node[index].is_object()), depth + 1);
      }
    } else if (!node.is_null()) {
      add_value(object, key, node.is_string() ? node.get<std::string>() : node.dump());
    }
  }

  void add(const YAML::Node& node, const std::string& object, const std::string& key, int depth) {
    charge(object, key, depth);
    std::size_t index = 0;
    for (const auto& child : node) {
      if (node.IsMap()) {
        add_member(child.second, object, key, child.first.Scalar(), depth);
      } else if (child.IsNull()) {
        add_gap(object, key);
      } else {
        add(static_cast<const YAML::Node&>(child), object, item_key(key, index++, child.IsMap()),
            depth + 1);
      }
    }
    if (node.IsScalar()) add_value(object, key, node.Scalar());
  }

  void add(const pugi::xml_node& node, const std::string& object, const std::string& key,
           int depth) {
    charge(object, key, depth);
    for (const pugi::xml_node& child : node.children()) {
      if (child.type() == pugi::node_element) add_member(child, object, key, child.name(), depth);
    }
    for (std::string_view text = node.child_value(); !text.empty();) {
      for (const std::string_view field : split_fields(take_line(text)))
        add_value(object, key, std::string(field));
    }
  }

  template <class Node>
  void add_member(const Node& child, const std::string& object, const std::string& key,
                  const std::string& name, int depth) {
    // A matrix has its numbers in "data", beside a shape that their count tells as well.
    if (name == "data" && !key.empty()) return add(child, object, key, depth + 1);
    if (name == "rows" || name == "cols" || name == "dt") return;
    const std::string own = key.empty() ? object : object + '/' + key;
    const std::size_t dot = name.rfind('.');
    add(child, dot == std::string::npos ? own : own + '/' + name.substr(0, dot),
        name.substr(dot + 1), depth + 1);
  }
  // NOLINTEND(misc-no-recursion)

  static std::string item_key(const std::string& key, std::size_t index, bool is_object) {
    return is_object ? fmt::format("{}[{}]", key, index) : key;
  }

  void add_value(const std::string& object, const std::string& key, std::string value) {
    charge(value, "", 0);
    if (entries_.empty() || entries_.back().object != object || entries_.back().key != key)
      entries_.push_back({object, key});
    entries_.back().values.push_back(std::move(value));
  }

  /// A gap in a list keeps its place, or the coefficients after it would move up.
  void add_gap(const std::string& object, const std::string& key) {
    add_value(object, key, "null");
  }

  void charge(const std::string& text, const std::string& more, int depth) {
    constexpr std::size_t kMaxBytes = std::size_t{64} << 20U;
    bytes_ += sizeof(DocumentEntry) + text.size() + more.size();
    if (depth > kMaxDepth || bytes_ > kMaxBytes) {
      throw file_error<LimitExceeded>(path_, "the limits are {} levels, and {} MB of values",
                                      kMaxDepth, kMaxBytes >> 20U);
    }
  }

  const std::filesystem::path& path_;
  Document entries_;
  std::size_t bytes_ = 0;
};

}  // namespace

Document read_json(const std::filesystem::path& path) {
  try {
    return Flattener(path).flatten(
        Json::parse(read_text(path), nullptr, true, /*ignore_comments=*/true));
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw file_error(path, "this is not JSON: {:.200}", cause.substr(cause.find(' ') + 1));
  }
}

Document read_yaml(const std::filesystem::path& path) {
  const std::string text = read_text(path);
  // yaml-cpp does not take a lone carriage return for the end of a line.
  std::string lines;
  for (std::string_view rest = text; !rest.empty(); lines += '\n') lines += take_line(rest);
  try {
    std::istringstream stream(lines);
    YamlDepthCheck check(path);
    YAML::Parser(stream).HandleNextDocument(check);
    return Flattener(path).flatten(YAML::Load(lines));
  } catch (const YAML::Exception& error) {
    throw file_error(path, "this is not YAML: line {}: {:.200}", error.mark.line + 1, error.msg);
  }
}

Document read_xml(const std::filesystem::path& path) {
  const std::string text = read_text(path);
  pugi::xml_document xml;
  if (const pugi::xml_parse_result result = xml.load_string(text.c_str()); !result)
    throw file_error(path, "this is not XML: byte {}: {}", result.offset, result.description());
  return Flattener(path).flatten(xml.document_element());
}

}  // namespace saccade::detail

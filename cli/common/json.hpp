// What the command reports, as a tree of values. nlohmann's library writes it, but takes seconds
// to compile, so only json.cpp sees that.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace saccade::cli {

/// Null, a boolean, a number, text, an array, or an object whose keys keep their order.
class Json {
 public:
  struct Member;

  Json();
  Json(bool value);
  Json(double value);
  Json(std::int64_t value);
  template <std::integral Integer>
  Json(Integer value) : Json(static_cast<std::int64_t>(value)) {}
  Json(std::string_view text);
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(const std::string& text) : Json(std::string_view(text)) {}
  /// An object, such as {{"width", 640}, {"height", 480}}.
  Json(std::initializer_list<Member> members);

  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  static Json array();
  template <class Range>
  static Json array(const Range& values) {
    Json json = array();
    for (const auto& value : values) json.push_back(value);
    return json;
  }

  /// These make null an array and an object.
  void push_back(Json item);
  Json& operator[](std::string_view key);
  /// Sets each key of the other object.
  void update(const Json& other);
  void erase(std::string_view key);

  /// The key's value, or null if there is none.
  [[nodiscard]] const Json& at(std::string_view key) const;
  /// An array's items, or an object's values.
  [[nodiscard]] const std::vector<Json>& items() const { return items_; }
  [[nodiscard]] bool is_null() const { return kind_ == Kind::null; }
  [[nodiscard]] bool is_number() const { return kind_ == Kind::integer || kind_ == Kind::real; }
  /// It is NaN unless this is a number.
  [[nodiscard]] double number() const;
  /// It is empty unless this is text.
  [[nodiscard]] const std::string& text() const { return text_; }

  /// Indented by that many spaces, or with -1 on one line. Bytes that are not UTF-8, as a file's
  /// name may have, are replaced.
  [[nodiscard]] std::string dump(int indent = -1) const;

 private:
  enum class Kind { null, boolean, integer, real, text, array, object };

  template <class Document>
  [[nodiscard]] Document convert() const;

  Kind kind_ = Kind::null;
  std::int64_t integer_ = 0;
  double real_ = 0;
  std::string text_;
  std::vector<std::string> keys_;
  std::vector<Json> items_;
};

struct Json::Member {
  std::string_view key;
  Json value;
};

}  // namespace saccade::cli

#include "common/json.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace saccade::cli {

Json::Json() = default;
Json::Json(bool value) : kind_(Kind::boolean), integer_(value ? 1 : 0) {}
Json::Json(double value) : kind_(Kind::real), real_(value) {}
Json::Json(std::int64_t value) : kind_(Kind::integer), integer_(value) {}
Json::Json(std::string_view text) : kind_(Kind::text), text_(text) {}

Json::Json(std::initializer_list<Member> members) : kind_(Kind::object) {
  for (const auto& [key, value] : members) (*this)[key] = value;
}

Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

Json Json::array() {
  Json json;
  json.kind_ = Kind::array;
  return json;
}

void Json::push_back(Json item) {
  kind_ = Kind::array;
  items_.push_back(std::move(item));
}

Json& Json::operator[](std::string_view key) {
  kind_ = Kind::object;
  const auto found = std::ranges::find(keys_, key);
  if (found != keys_.end()) return items_[found - keys_.begin()];
  keys_.emplace_back(key);
  return items_.emplace_back();
}

void Json::update(const Json& other) {
  for (std::size_t i = 0; i < other.keys_.size(); ++i) (*this)[other.keys_[i]] = other.items_[i];
}

void Json::erase(std::string_view key) {
  const auto found = std::ranges::find(keys_, key);
  if (found == keys_.end()) return;
  items_.erase(items_.begin() + (found - keys_.begin()));
  keys_.erase(found);
}

const Json& Json::at(std::string_view key) const {
  static const Json null;
  const auto found = std::ranges::find(keys_, key);
  return found == keys_.end() ? null : items_[found - keys_.begin()];
}

double Json::number() const {
  if (!is_number()) return NAN;
  return kind_ == Kind::real ? real_ : static_cast<double>(integer_);
}

template <class Document>
Document Json::convert() const {
  switch (kind_) {
    case Kind::null:
      return nullptr;
    case Kind::boolean:
      return integer_ != 0;
    case Kind::integer:
      return integer_;
    case Kind::real:
      return real_;
    case Kind::text:
      return text_;
    default:
      break;
  }
  Document document = kind_ == Kind::array ? Document::array() : Document::object();
  for (std::size_t i = 0; i < items_.size(); ++i) {
    (kind_ == Kind::array ? document[i] : document[keys_[i]]) = items_[i].convert<Document>();
  }
  return document;
}

std::string Json::dump(int indent) const {
  using Document = nlohmann::ordered_json;
  return convert<Document>().dump(indent, ' ', false, Document::error_handler_t::replace);
}

}  // namespace saccade::cli

// EXPECT_FIELDS(Struct, (name, default, other value)...) checks a struct's leading fields.
//
// The default's type is the field's. The other values go into a positional and a designated
// initialiser, and are read back by name. Each differs from its default, so a field that is
// inserted leaves the last one unset; fields that are swapped put the designators out of order.
#pragma once

#include <gtest/gtest.h>

#include <concepts>
#include <type_traits>

#include "saccade/saccade.hpp"

namespace saccade::release {

/// Something comparable that tells a test's value from the default, for types with no operator==.
template <class Value>
auto key(const Value& value) {
  if constexpr (std::is_same_v<Value, std::function<bool()>> ||
                std::is_same_v<Value, std::optional<Device>> ||
                std::is_same_v<Value, std::optional<SurfOptions>>) {
    return static_cast<bool>(value);
  } else if constexpr (std::is_same_v<Value, ImageView<Rgb>>) {
    return value.data;
  } else if constexpr (std::is_same_v<Value, ColorView>) {
    return value.pixels.data;
  } else if constexpr (std::is_same_v<Value, FrameRange>) {
    return value.first;
  } else if constexpr (std::is_same_v<Value, StageTimes>) {
    return value.preprocess;
  } else if constexpr (std::equality_comparable<Value>) {
    return value;
  } else {
    return value.data();  // A DepthView or a span.
  }
}

inline void expect(bool holds, const char* type, const char* field, const char* fault) {
  EXPECT_TRUE(holds) << type << "::" << field << ' ' << fault;
}

template <class Value>
struct Field {
  const char* name;
  Value released_default;
  Value other;

  void check(const char* type, const Value& by_default, const Value& by_position,
             const Value& by_name) const {
    expect(key(other) != key(released_default), type, name, "needs another value in this test");
    expect(key(by_default) == key(released_default), type, name, "has a new default");
    expect(key(by_position) == key(other), type, name, "has moved");
    expect(key(by_name) == key(other), type, name, "is not set by its designator");
  }
};

}  // namespace saccade::release

// The arguments are types, designators and braced lists, which cannot be put in brackets.
// NOLINTBEGIN(bugprone-macro-parentheses)

// FOR_EACH(F, (a, b), (c, d)) is F(a, b) F(c, d), for up to 40 items: each rescan expands one.
#define RESCAN_3(...) __VA_ARGS__
#define RESCAN_2(...) RESCAN_3(RESCAN_3(RESCAN_3(__VA_ARGS__)))
#define RESCAN_1(...) RESCAN_2(RESCAN_2(RESCAN_2(__VA_ARGS__)))
#define RESCAN(...) RESCAN_1(RESCAN_1(RESCAN_1(__VA_ARGS__)))
#define NO_ARGUMENTS ()
#define FOR_REST() FOR_FIRST
#define FOR_FIRST(macro, item, ...) macro item __VA_OPT__(FOR_REST NO_ARGUMENTS(macro, __VA_ARGS__))
#define FOR_EACH(macro, ...) RESCAN(FOR_FIRST(macro, __VA_ARGS__))

#define UNBRACKET(...) __VA_ARGS__
#define FIELD_BY_POSITION(name, released_default, ...) __VA_ARGS__,
#define FIELD_BY_NAME(name, released_default, ...) .name = __VA_ARGS__,
#define FIELD_CHECK(name, released_default, ...)                                     \
  static_assert(std::is_same_v<decltype(Struct::name), decltype(released_default)>); \
  Field<decltype(Struct::name)>{#name, released_default, __VA_ARGS__}.check(         \
      struct_name, by_default.name, by_position.name, by_name.name);

#define EXPECT_FIELDS_FROM(Type, start, ...)                                            \
  do {                                                                                  \
    using Struct = Type;                                                                \
    static_assert(std::is_aggregate_v<Struct> && std::copyable<Struct>);                \
    const char* const struct_name = #Type;                                              \
    const Struct by_default{};                                                          \
    const Struct by_position{UNBRACKET start FOR_EACH(FIELD_BY_POSITION, __VA_ARGS__)}; \
    const Struct by_name{FOR_EACH(FIELD_BY_NAME, __VA_ARGS__)};                         \
    FOR_EACH(FIELD_CHECK, __VA_ARGS__)                                                  \
  } while (false)

#define EXPECT_FIELDS(Type, ...) EXPECT_FIELDS_FROM(Type, (), __VA_ARGS__)

/// For a struct with a base, which a positional initialiser gives first.
#define EXPECT_FIELDS_AFTER_BASE(Type, Base, ...) \
  static_assert(std::derived_from<Type, Base>);   \
  EXPECT_FIELDS_FROM(Type, (Base{}, ), __VA_ARGS__)

// NOLINTEND(bugprone-macro-parentheses)

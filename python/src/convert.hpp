// How C++ types look in Python. Each Convert<T> has some of:
//   static std::string type(Role);                     its annotation
//   static T load(const Given&, Call&);                which throws if the object will not do
//   static nb::object store(const T&, nb::handle owner);  where `owner` keeps the value's memory
// Structs and enums get theirs from records.hpp.
#pragma once

#include <filesystem>
#include <limits>
#include <optional>
#include <tuple>
#include <variant>

#include "arrays.hpp"
#include "saccade/saccade.hpp"

namespace saccade::python {

enum class Role { argument, result };

template <class T>
struct Convert;

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

/// Stores a value that nothing else keeps alive.
template <class T>
nb::object give(T value, const std::shared_ptr<const OpenDevice>& device = {}) {
  if constexpr (kIsOptional<T>) {
    return value ? give(*std::move(value), device) : nb::none();
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    return Convert<T>::store(value, {});
  } else {
    const auto kept = std::make_shared<T>(std::move(value));
    const Held holder(std::const_pointer_cast<OpenDevice>(device));
    return Convert<T>::store(*kept, Owned::capsule({Held(kept), &typeid(T), holder}));
  }
}

template <class T>
void load_attribute(T& value, const Given& record, const char* name, Call& call) {
  value = Convert<T>::load({call.hold(record.object.attr(name)), name}, call);
}

// Numbers and text.

long long load_integer(const Given& given, long long least, long long most);
double load_real(const Given& given);
/// The double that prints as the float does: 1.2, not 1.2000000476837158.
double widen(float value);

template <>
struct Convert<bool> {
  static std::string type(Role /*role*/) { return "bool"; }
  static bool load(const Given& given, Call& call);
  static nb::object store(bool value, nb::handle /*owner*/) { return nb::bool_(value); }
};

template <std::integral T>
struct Convert<T> {
  static std::string type(Role /*role*/) { return "int"; }
  static T load(const Given& given, Call& /*call*/) {
    constexpr auto kMost = std::min<unsigned long long>(std::numeric_limits<T>::max(),
                                                        std::numeric_limits<long long>::max());
    return static_cast<T>(load_integer(given, std::numeric_limits<T>::min(), kMost));
  }
  static nb::object store(T value, nb::handle /*owner*/) { return nb::int_(value); }
};

template <std::floating_point T>
struct Convert<T> {
  static std::string type(Role /*role*/) { return "float"; }
  static T load(const Given& given, Call& /*call*/) { return static_cast<T>(load_real(given)); }
  static nb::object store(T value, nb::handle /*owner*/) {
    if constexpr (std::is_same_v<T, float>) return nb::float_(widen(value));
    return nb::float_(value);
  }
};

std::string load_text(const Given& given);

template <std::convertible_to<std::string_view> T>
struct Convert<T> {
  static std::string type(Role /*role*/) { return "str"; }
  static nb::object store(std::string_view text, nb::handle /*owner*/) { return to_str(text); }
};

template <>
struct Convert<std::string> : Convert<std::string_view> {
  static std::string load(const Given& given, Call& /*call*/) { return load_text(given); }
};

template <>
struct Convert<std::filesystem::path> {
  static std::string type(Role role) { return role == Role::argument ? "PathLike" : "str"; }
  static std::filesystem::path load(const Given& given, Call& call);
  static nb::object store(const std::filesystem::path& path, nb::handle /*owner*/) {
    return to_str(path.native());
  }
};

template <class T>
struct Convert<std::optional<T>> {
  static std::string type(Role role) { return Convert<T>::type(role) + " | None"; }
  static std::optional<T> load(const Given& given, Call& call) requires requires {
    Convert<T>::load;
  }
  {
    if (given.object.is_none()) return std::nullopt;
    return Convert<T>::load(given, call);
  }
  static nb::object store(const std::optional<T>& value, nb::handle owner) {
    return value ? Convert<T>::store(*value, owner) : nb::none();
  }
};

// What arrays hold.

template <class T>
inline constexpr std::optional<Element> kElement;
template <>
inline constexpr std::optional<Element> kElement<bool> = Element{Scalar::boolean};
template <>
inline constexpr std::optional<Element> kElement<std::int8_t> = Element{Scalar::int8};
template <>
inline constexpr std::optional<Element> kElement<std::uint8_t> = Element{Scalar::uint8};
template <>
inline constexpr std::optional<Element> kElement<std::int16_t> = Element{Scalar::int16};
template <>
inline constexpr std::optional<Element> kElement<std::uint16_t> = Element{Scalar::uint16};
template <>
inline constexpr std::optional<Element> kElement<int> = Element{Scalar::int32};
template <>
inline constexpr std::optional<Element> kElement<std::uint32_t> = Element{Scalar::uint32};
template <>
inline constexpr std::optional<Element> kElement<float> = Element{Scalar::float32};
template <>
inline constexpr std::optional<Element> kElement<double> = Element{Scalar::float64};
template <>
inline constexpr std::optional<Element> kElement<Keypoint> = Element{Scalar::keypoint};
template <>
inline constexpr std::optional<Element> kElement<Rgb> = Element{Scalar::uint8, 3};
template <>
inline constexpr std::optional<Element> kElement<Vec3> = Element{Scalar::float32, 3};
template <>
inline constexpr std::optional<Element> kElement<FlowVector> = Element{Scalar::float32, 2};
template <>
inline constexpr std::optional<Element> kElement<Point2> = Element{Scalar::float32, 2};
template <>
inline constexpr std::optional<Element> kElement<Sighting> = Element{Scalar::float64, 5};
template <class Real>
inline constexpr std::optional<Element> kElement<Correspondence<Real>> =
    Element{kElement<Real>->scalar, 4};

/// Arrays of 9, 16 and 36 are square matrices.
template <class T, std::size_t kSize>
inline constexpr std::optional<Element> kElement<std::array<T, kSize>> = [] {
  for (const int side : {3, 4, 6}) {
    if (side * side == kSize) return Element{kElement<T>->scalar, side, side};
  }
  return Element{kElement<T>->scalar, kSize};
}();

template <class T>
concept InArrays = kElement<T>
.has_value();

template <class T>
struct ConvertArray {
  static std::string type(Role role) {
    return role == Role::argument ? "Array" : array_type(kElement<T>->scalar);
  }
  static LoadedArray load_as(Extent extent, const Given& given, Call& call) {
    return load_array(given, {&*kElement<T>, 1}, extent, call);
  }
};

template <class T, std::size_t kSize>
struct Convert<std::array<T, kSize>> : ConvertArray<std::array<T, kSize>> {
  using Value = std::array<T, kSize>;
  static Value load(const Given& given, Call& call) {
    return *static_cast<const Value*>(Convert::load_as(Extent::single, given, call).data);
  }
  static nb::object store(const Value& value, nb::handle /*owner*/) {
    return make_array({value.data()}, *kElement<Value>, Extent::single, {});
  }
};

template <class T>
struct Convert<std::span<const T>> : ConvertArray<T> {
  static constexpr Extent kExtent = Extent::list;
  static constexpr Element kHolds = *kElement<T>;
  static std::span<const T> from(const Array& array) {
    return {static_cast<const T*>(array.data), array.height};
  }
  static std::span<const T> load(const Given& given, Call& call) {
    return from(Convert::load_as(kExtent, given, call));
  }
  static nb::object store(std::span<const T> values, nb::handle owner) {
    return make_array({values.data(), values.size()}, kHolds, kExtent, owner);
  }
};

template <InArrays T>
struct Convert<std::vector<T>> : Convert<std::span<const T>> {
  static std::vector<T> load(const Given& given, Call& call) {
    const std::span<const T> values = Convert<std::span<const T>>::load(given, call);
    return {values.begin(), values.end()};
  }
};

/// A list of values that are a fixed step apart, such as one field of some structs.
template <class T>
struct Column {
  Array array;
};

template <class As, class Row, class T>
Column<As> column_as(std::span<const Row> rows, T Row::*first) {
  return {{rows.empty() ? nullptr : &(rows.front().*first), rows.size(), 1, sizeof(Row)}};
}

template <class Row, class T>
Column<T> column(std::span<const Row> rows, T Row::*field) {
  return column_as<T>(rows, field);
}

template <class T>
struct Convert<Column<T>> : ConvertArray<T> {
  static nb::object store(const Column<T>& column, nb::handle owner) {
    return make_array(column.array, *kElement<T>, Extent::list, owner);
  }
};

template <class Pixel>
struct Convert<ImageView<Pixel>> : ConvertArray<Pixel> {
  static constexpr Extent kExtent = Extent::image;
  static constexpr Element kHolds = *kElement<Pixel>;
  static ImageView<Pixel> from(const Array& array) {
    return {static_cast<const Pixel*>(array.data), static_cast<int>(array.width),
            static_cast<int>(array.height), array.stride_bytes, array.memory};
  }
  static ImageView<Pixel> load(const Given& given, Call& call) {
    return from(Convert::load_as(kExtent, given, call));
  }
  static nb::object store(const ImageView<Pixel>& view, nb::handle owner) {
    return make_array({view.data, static_cast<std::size_t>(view.height),
                       static_cast<std::size_t>(view.width), view.stride_bytes, view.memory},
                      kHolds, kExtent, owner);
  }
};

template <class Pixel>
struct Convert<Image<Pixel>> : ConvertArray<Pixel> {
  static nb::object store(const Image<Pixel>& image, nb::handle owner) {
    return Convert<ImageView<Pixel>>::store(image.view(), owner);
  }
};

/// Images, or spans, of any of several types.
template <class First, class... Others>
struct Convert<std::variant<First, Others...>> {
  using Value = std::variant<First, Others...>;
  static std::string type(Role role) { return role == Role::argument ? "Array" : "NDArray[Any]"; }
  static Value load(const Given& given, Call& call) {
    static constexpr std::array kChoices{Convert<First>::kHolds, Convert<Others>::kHolds...};
    static constexpr std::array kMakers{make<First>, make<Others>...};
    const LoadedArray array = load_array(given, kChoices, Convert<First>::kExtent, call);
    return kMakers[array.choice](array);
  }
  static nb::object store(const Value& value, nb::handle owner) {
    return std::visit([&]<class T>(const T& view) { return Convert<T>::store(view, owner); },
                      value);
  }

 private:
  template <class T>
  static Value make(const Array& array) {
    return Convert<T>::from(array);
  }
};

template <class... Pixels>
using ImageOf = std::variant<ImageView<Pixels>...>;

/// Lists of anything else.
nb::list load_list(const Given& given, std::string_view item_type);

template <class T>
requires(!InArrays<T>) struct Convert<std::vector<T>> {
  static std::string type(Role role) {
    return (role == Role::argument ? "Iterable[" : "list[") + Convert<T>::type(role) + "]";
  }
  static std::vector<T> load(const Given& given, Call& call) requires requires { Convert<T>::load; }
  {
    std::vector<T> values;
    for (const nb::handle item : call.hold(load_list(given, Convert<T>::type(Role::argument)))) {
      const std::string name = std::string(given.name) + "[" + std::to_string(values.size()) + "]";
      values.push_back(Convert<T>::load({item, name}, call));
    }
    return values;
  }
  static nb::object store(const std::vector<T>& values, nb::handle owner) {
    nb::list list;
    for (const T& value : values) list.append(Convert<T>::store(value, owner));
    return list;
  }
};

// The library's small types.

/// A tuple. As between C++'s braces, numbers that are left out are 0.
template <std::size_t kSize>
struct Convert<std::array<int, kSize>> {
  static std::string type(Role role) {
    return role == Role::argument ? "Iterable[int]" : "tuple[int, ...]";
  }
  static std::array<int, kSize> load(const Given& given, Call& call) {
    const nb::list items = load_list(given, "int");
    if (items.size() > kSize) {
      given.refuse("at most " + std::to_string(kSize) + " integers", PyExc_ValueError);
    }
    std::array<int, kSize> values{};
    for (std::size_t index = 0; index < items.size(); ++index) {
      values[index] = Convert<int>::load({items[index], given.name}, call);
    }
    return values;
  }
  static nb::object store(const std::array<int, kSize>& values, nb::handle /*owner*/) {
    return std::apply([](auto... numbers) { return nb::make_tuple(numbers...); }, values);
  }
};

template <>
struct Convert<Vec3> {
  static std::string type(Role role) {
    return role == Role::argument ? "Array" : "tuple[float, float, float]";
  }
  static Vec3 load(const Given& given, Call& call) {
    return *static_cast<const Vec3*>(ConvertArray<Vec3>::load_as(Extent::single, given, call).data);
  }
  static nb::object store(const Vec3& point, nb::handle /*owner*/) {
    return nb::make_tuple(widen(point.x), widen(point.y), widen(point.z));
  }
};

using Matrix4 = std::array<double, 16>;
Matrix4 to_matrix(const Pose& pose);
/// `name` is for the error, if the last row is not 0, 0, 0, 1.
Pose to_pose(const Matrix4& matrix, std::string_view name);

template <>
struct Convert<Pose> : ConvertArray<Matrix4> {
  static Pose load(const Given& given, Call& call) {
    return to_pose(Convert<Matrix4>::load(given, call), given.name);
  }
  static nb::object store(const Pose& pose, nb::handle owner) {
    return Convert<Matrix4>::store(to_matrix(pose), owner);
  }
};

/// A record of two arrays, which files.cpp defines.
template <>
struct Convert<Trajectory> {
  static std::string type(Role role);
  static Trajectory load(const Given& given, Call& call);
  static nb::object store(const Trajectory& trajectory, nb::handle owner);
};

/// The Python class of an object such as Orb.
template <class T>
inline nb::handle class_of;

/// Loading one makes it the call's device. Only None is ever stored, as a default.
template <>
struct Convert<Device> {
  static std::string type(Role /*role*/) { return "Device"; }
  static Device load(const Given& given, Call& call);
  static nb::object store(const Device& /*device*/, nb::handle /*owner*/) { return nb::none(); }
};

}  // namespace saccade::python

// Options and results become dataclasses that hold plain Python values, and enums become StrEnums.
// One line in a define_record() gives a field its attribute, keyword, default, stub and pickling.
#pragma once

#include <algorithm>
#include <functional>

#include "convert.hpp"

namespace saccade::python {

/// When a field gets its value.
enum class Fetch {
  at_once,
  on_first_use,  ///< For what must be copied from the GPU.
  /// A view of device memory, named "device_" and then its host twin, which replaces it in a
  /// pickle.
  device_view,
};

class RecordType;

template <class T>
inline const RecordType* record_of = nullptr;

struct AnyField {
  const char* name = nullptr;
  const char* doc = nullptr;
  Fetch fetch = Fetch::at_once;
  std::string (*type)(Role) = nullptr;
  std::function<nb::object(const void* record, nb::handle owner)> store;
  std::function<void(void* record, const Given&, Call&)> load;  ///< Set for plain data members.
  nb::handle key;                                               ///< The name, interned.
  const RecordType* record = nullptr;  ///< Set if the field is itself a record.
  bool has_default = false;
  /// If it is set, it says when a field that is fetched on first use needs no fetching.
  std::function<bool(const void* record)> is_at_hand;
};

/// `get` is a data member, a member function or a function of the record.
template <class Record>
struct Field : AnyField {
  template <class Get>
  Field(const char* field_name, Get get, const char* field_doc, Fetch when = Fetch::at_once)
      : AnyField{field_name, field_doc, when} {
    using Result = std::invoke_result_t<Get, const Record&>;
    using T = std::remove_cvref_t<Result>;
    type = Convert<T>::type;
    record = record_of<T>;
    store = [=](const void* source, nb::handle owner) {
      const auto read = [&]() -> Result {
        return std::invoke(get, *static_cast<const Record*>(source));
      };
      if constexpr (std::is_reference_v<Result>) {
        return Convert<T>::store(read(), owner);
      } else {
        T value = when == Fetch::at_once ? read() : Call().run(read);
        // Views point into the record. Anything else that is returned by value owns its memory.
        if constexpr (std::is_trivially_copyable_v<T>) return Convert<T>::store(value, owner);
        return give(std::move(value));
      }
    };
    if constexpr (std::is_member_object_pointer_v<Get> && requires { Convert<T>::load; }) {
      load = [get](void* source, const Given& given, Call& call) {
        static_cast<Record*>(source)->*get = Convert<T>::load(given, call);
      };
    }
  }

  /// For a member that joins a released record whose other fields have no defaults, so that
  /// programs can still make one without it.
  Field with_default() && {
    has_default = true;
    return std::move(*this);
  }

  /// For a field that is on the GPU only at times. Otherwise it is stored at once, so that a forked
  /// process has it too.
  Field unless(bool (*at_hand)(const Record&)) && {
    is_at_hand = [at_hand](const void* source) {
      return at_hand(*static_cast<const Record*>(source));
    };
    return std::move(*this);
  }
};

class RecordType {
 public:
  /// `base` is a class of saccade._records. `defaults` may be null.
  RecordType(nb::module_& module, const char* name, const char* base, const char* doc,
             std::vector<AnyField> fields, const std::type_info& cpp_type, const void* defaults);

  [[nodiscard]] const char* name() const { return name_; }
  [[nodiscard]] nb::handle python_class() const { return class_; }
  [[nodiscard]] const std::vector<AnyField>& fields() const { return fields_; }
  [[nodiscard]] bool is_instance(nb::handle object) const;

  nb::object store(const void* record, nb::handle owner) const;
  void load(void* record, const Given& given, Call& call) const;
  /// The C++ result behind one that has fields to fetch. A copy or a pickle has none.
  const void* source(const Given& given, Call& call) const;

 private:
  [[nodiscard]] const Owned& owned(nb::handle capsule) const;

  const char* name_;
  const std::type_info& cpp_type_;
  std::vector<AnyField> fields_;
  bool has_source_ = false;
  nb::handle class_;
};

template <class T>
void define_record(nb::module_& module, const char* name, const char* doc,
                   const std::vector<Field<T>>& fields, const char* base = "Record") {
  std::optional<T> defaults;
  if constexpr (std::is_default_constructible_v<T>) {
    if (std::is_aggregate_v<T> || std::ranges::any_of(fields, &AnyField::has_default))
      defaults.emplace();
  }
  record_of<T> = new RecordType(module, name, base, doc, {fields.begin(), fields.end()}, typeid(T),
                                defaults ? &*defaults : nullptr);
}

/// Throws if a type is used before its definition.
[[noreturn]] void report_undefined(const std::type_info& type);

template <class T>
struct Convert {
  static std::string type(Role /*role*/) {
    if (record_of<T> == nullptr) report_undefined(typeid(T));
    return record_of<T>->name();
  }
  static T load(const Given& given, Call& call) {
    if constexpr (std::is_aggregate_v<T>) {
      T record;
      record_of<T>->load(&record, given, call);
      return record;
    } else {
      return *static_cast<const T*>(record_of<T>->source(given, call));
    }
  }
  static nb::object store(const T& record, nb::handle owner) {
    return record_of<T>->store(&record, owner);
  }
};

class EnumType {
 public:
  struct Member {
    const char* name;
    int number;
    std::string_view text;
  };

  EnumType(nb::module_& module, const char* name, const char* doc, std::vector<Member> members);

  [[nodiscard]] std::string type(Role role) const;
  [[nodiscard]] nb::object store(int number) const;
  /// Takes a member, its value or its name.
  [[nodiscard]] int load(const Given& given) const;

 private:
  const char* name_;
  std::vector<Member> members_;
  std::vector<nb::handle> objects_;
};

template <class E>
inline const EnumType* enum_of = nullptr;

/// A member's value is what to_string() gives, or else its name.
template <class E>
void define_enum(nb::module_& module, const char* name, const char* doc,
                 std::initializer_list<std::pair<const char*, E>> members) {
  std::vector<EnumType::Member> erased;
  for (const auto& [member, value] : members) {
    erased.push_back({member, static_cast<int>(value), member});
    if constexpr (requires(E any) { to_string(any); }) erased.back().text = to_string(value);
  }
  enum_of<E> = new EnumType(module, name, doc, std::move(erased));
}

template <class E>
requires std::is_enum_v<E>
struct Convert<E> {
  static std::string type(Role role) {
    if (enum_of<E> == nullptr) report_undefined(typeid(E));
    return enum_of<E>->type(role);
  }
  static E load(const Given& given, Call& /*call*/) {
    return static_cast<E>(enum_of<E>->load(given));
  }
  static nb::object store(E value, nb::handle /*owner*/) {
    return enum_of<E>->store(static_cast<int>(value));
  }
};

}  // namespace saccade::python

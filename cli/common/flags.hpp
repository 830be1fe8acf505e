// Declares and parses flags. CLI11 does the parsing, but takes seconds to compile, so only
// flags.cpp sees it.
#pragma once

#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace CLI {
class App;
}

namespace saccade::cli {

/// The choices of a flag, named by to_string().
template <class Enum>
std::vector<std::pair<std::string, Enum>> by_name(std::initializer_list<Enum> values) {
  std::vector<std::pair<std::string, Enum>> choices;
  for (const Enum value : values) {
    choices.emplace_back(to_string(value), value);
  }
  return choices;
}

/// Each target must outlive the parsing. What it holds now is shown in the help as the default.
/// Flags are stored in the order of their declaration, and a `store` refuses a value by throwing
/// an Error.
class Flags {
 public:
  explicit Flags(CLI::App& command, std::string group = "Options")
      : command_(command), group_(std::move(group)) {}

  /// Flags that the help lists under another heading.
  [[nodiscard]] Flags group(std::string heading) const {
    return Flags(command_, std::move(heading));
  }

  /// Flags that are refused unless `holds`, which may depend on flags that were declared earlier.
  [[nodiscard]] Flags only_with(std::string condition, std::function<bool()> holds) const;

  /// A name without a dash is a required argument.
  void path(const std::string& name, const std::string& kind, const std::string& help,
            std::filesystem::path& target) const;
  void optional_argument(const std::string& name, const std::string& help,
                         std::filesystem::path& target) const;
  void number(const std::string& name, const std::string& kind, const std::string& help,
              float& target) const;
  void toggle(const std::string& name, const std::string& help, bool& target) const;
  /// A flag such as --no-color, which makes the target false.
  void turn_off(const std::string& name, const std::string& help, bool& target) const;

  /// The library checks its own options' ranges, so few flags need `least` and `most`.
  template <class Integer>
  void integer(const std::string& name, const std::string& help, Integer& target,
               double least = std::numeric_limits<Integer>::min(),
               double most = std::numeric_limits<Integer>::max()) const {
    add_integer(name, help + " (" + std::to_string(target) + ")", least, most,
                [&target](double value) { target = static_cast<Integer>(value); });
  }

  template <class Value>
  void choice(const std::string& name, const std::string& help, Value& target,
              const std::vector<std::pair<std::string, Value>>& choices) const {
    std::vector<std::string> names;
    std::string preset;
    for (const auto& [word, value] : choices) {
      names.push_back(word);
      preset = value == target ? word : preset;
    }
    add_choice(name, help, preset, names,
               [&target, choices](std::size_t index) { target = choices[index].second; });
  }

  /// These two call `store` with the number that was given. `help` names the default itself.
  void add_number(const std::string& name, const std::string& kind, const std::string& help,
                  const std::function<void(float)>& store) const;
  void add_integer(const std::string& name, const std::string& help, double least, double most,
                   const std::function<void(double)>& store) const;
  /// Calls `store` with the index of the name that was given.
  void add_choice(const std::string& name, const std::string& help, const std::string& preset,
                  const std::vector<std::string>& names,
                  const std::function<void(std::size_t)>& store) const;

  /// A flag with a syntax of its own.
  using Store = std::function<void(const std::string&)>;
  void add(const std::string& name, const std::string& kind, const std::string& help,
           const Store& store) const;

  /// As add(), but an empty value counts as none.
  void add_if_not_empty(const std::string& name, const std::string& kind, const std::string& help,
                        const Store& store) const;
  /// A whole number as C spells it, so that 0x10 is 16. New flags use integer().
  void add_c_integer(const std::string& name, const std::string& kind, const std::string& help,
                     const std::function<void(int)>& store,
                     int least = std::numeric_limits<int>::min(),
                     int most = std::numeric_limits<int>::max()) const;

  /// Any number of arguments.
  void arguments(const std::string& name, const std::string& help,
                 std::vector<std::string>& target) const;
  /// Some of `names`, with commas between them. The flag may be repeated.
  void choices(const std::string& name, const std::string& help,
               const std::vector<std::string>& names, std::vector<std::string>& target) const;
  /// Two values. The flag may be repeated.
  void pairs(const std::string& name, const std::string& kind, const std::string& help,
             std::vector<std::pair<std::string, std::string>>& target) const;

  void require(const std::string& name) const;
  /// Sets what the help shows after the name of a flag, in place of its kind and "REQUIRED".
  void show_as(const std::string& name, const std::string& kind) const;
  void set_footer(const std::string& text) const;
  void accept_anything() const;
  /// `action` runs once this subcommand's flags have been parsed, before any device is opened.
  void when_chosen(std::function<void()> action) const;

  /// After parsing: whether the user typed it, here or before the subcommand.
  [[nodiscard]] bool given(const std::string& name) const;

 private:
  CLI::App& command_;
  std::string group_;
  /// Why a flag is refused, or nothing.
  std::function<std::string(const std::string&)> refusal_ = [](const std::string&) { return ""; };
};

/// Declare the flags and the subcommands, call parse() once, and then ask for subcommand().
class CommandLine {
 public:
  CommandLine(const std::string& program, const std::string& description);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  [[nodiscard]] Flags flags() const;
  [[nodiscard]] Flags add_subcommand(const std::string& name, const std::string& description) const;

  /// Returns false if it has printed the help or the version, and throws InvalidArgument for bad
  /// usage. Of a flag that is repeated, the last value counts.
  [[nodiscard]] bool parse(int argc, char** argv) const;
  /// The name of the one that was given, or nothing.
  [[nodiscard]] std::string subcommand() const;
  [[nodiscard]] std::string help() const;

 private:
  std::unique_ptr<CLI::App> app_;
};

}  // namespace saccade::cli

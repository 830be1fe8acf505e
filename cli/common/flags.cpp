#include "common/flags.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>

#include "io/text/text_table.hpp"

namespace saccade::cli {

Flags Flags::only_with(std::string condition, std::function<bool()> holds) const {
  Flags flags = *this;
  flags.refusal_ = [condition = std::move(condition), holds = std::move(holds)](
                       const std::string&) { return holds() ? "" : "it needs " + condition; };
  return flags;
}

void Flags::add(const std::string& name, const std::string& kind, const std::string& help,
                const Store& store) const {
  command_.add_option_function(name, store, help)
      ->check([](const std::string& text) { return text.empty() ? "the value is empty" : ""; })
      ->check(refusal_)
      ->type_name(kind)
      ->required(!name.starts_with('-'))
      ->group(group_);
}

bool Flags::given(const std::string& name) const { return command_.count(name) > 0; }

void Flags::path(const std::string& name, const std::string& kind, const std::string& help,
                 std::filesystem::path& target) const {
  add(name, kind, help, [&target](const std::string& text) { target = text; });
}

void Flags::optional_argument(const std::string& name, const std::string& help,
                              std::filesystem::path& target) const {
  path(name, "", help, target);
  command_.get_option(name)->required(false);
}

void Flags::number(const std::string& name, const std::string& kind, const std::string& help,
                   float& target) const {
  add_number(name, kind, fmt::format("{} ({})", help, target),
             [&target](float value) { target = value; });
}

void Flags::add_number(const std::string& name, const std::string& kind, const std::string& help,
                       const std::function<void(float)>& store) const {
  add(name, kind, help, [name, store](const std::string& text) {
    const std::optional<double> value = detail::parse_number(text);
    if (!value) {
      throw CLI::ValidationError(fmt::format("{} is '{}', which is not a number", name, text));
    }
    store(static_cast<float>(*value));
  });
}

void Flags::toggle(const std::string& name, const std::string& help, bool& target) const {
  command_.add_flag(name, target, help)->check(refusal_)->group(group_);
}

// CLI11 would read 010 as 8, and refuse 1e6.
void Flags::add_integer(const std::string& name, const std::string& help, double least, double most,
                        const std::function<void(double)>& store) const {
  add(name, "N", help, [=](const std::string& text) {
    const double value = detail::parse_number(text).value_or(NAN);
    if (value != std::floor(value)) {
      throw CLI::ValidationError(
          fmt::format("{} is '{}', which is not a whole number", name, text));
    }
    if (value < least || value > most) {
      throw CLI::ValidationError(fmt::format("{} is {}; give {} to {}", name, text, least, most));
    }
    store(value);
  });
}

void Flags::add_choice(const std::string& name, const std::string& help, const std::string& preset,
                       const std::vector<std::string>& names,
                       const std::function<void(std::size_t)>& store) const {
  const std::string all = fmt::format("{}", fmt::join(names, "|"));
  add(name, all, fmt::format("{} ({})", help, preset), [=](const std::string& text) {
    const auto found = std::ranges::find(names, CLI::detail::to_lower(text));
    if (found == names.end()) {
      throw CLI::ValidationError(fmt::format("{} is '{}'; give {}", name, text, all));
    }
    store(found - names.begin());
  });
}

}  // namespace saccade::cli

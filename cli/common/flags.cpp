#include "common/flags.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>

#include "io/text/text_table.hpp"
#include "saccade/error.hpp"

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

void Flags::add_if_not_empty(const std::string& name, const std::string& kind,
                             const std::string& help, const Store& store) const {
  const Store unless_empty = [store](const std::string& text) {
    if (!text.empty()) store(text);
  };
  command_.add_option_function(name, unless_empty, help)->type_name(kind)->group(group_);
}

void Flags::add_c_integer(const std::string& name, const std::string& kind, const std::string& help,
                          const std::function<void(int)>& store, int least, int most) const {
  CLI::Option* const option =
      command_.add_option_function<int>(name, store, help)->type_name(kind)->group(group_);
  if (least > std::numeric_limits<int>::min())
    option->check(CLI::Range(least, most).description(""));
}

void Flags::arguments(const std::string& name, const std::string& help,
                      std::vector<std::string>& target) const {
  command_.add_option(name, target, help)->take_all()->type_name("");
}

void Flags::choices(const std::string& name, const std::string& help,
                    const std::vector<std::string>& names, std::vector<std::string>& target) const {
  command_.add_option(name, target, help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->take_all()
      ->check(CLI::IsMember(names))
      ->type_name("NAME,...");
}

void Flags::pairs(const std::string& name, const std::string& kind, const std::string& help,
                  std::vector<std::pair<std::string, std::string>>& target) const {
  command_.add_option(name, target, help)->allow_extra_args(false)->take_all()->type_name(kind);
}

void Flags::require(const std::string& name) const { command_.get_option(name)->required(); }

void Flags::show_as(const std::string& name, const std::string& kind) const {
  command_.get_option(name)->option_text(kind);
}

void Flags::set_footer(const std::string& text) const { command_.footer(text); }
void Flags::accept_anything() const { command_.allow_extras(); }
void Flags::when_chosen(std::function<void()> action) const {
  command_.callback(std::move(action));
}

bool Flags::given(const std::string& name) const {
  for (const CLI::App* command = &command_; command != nullptr; command = command->get_parent()) {
    const CLI::Option* const option = command->get_option_no_throw(name);
    if (option != nullptr && option->count() > 0) return true;
  }
  return false;
}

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
      throw InvalidArgument(fmt::format("{} is '{}', which is not a number", name, text));
    }
    store(static_cast<float>(*value));
  });
}

void Flags::toggle(const std::string& name, const std::string& help, bool& target) const {
  command_.add_flag(name, target, help)->check(refusal_)->group(group_);
}

void Flags::turn_off(const std::string& name, const std::string& help, bool& target) const {
  command_
      .add_flag_callback(
          name, [&target] { target = false; }, help)
      ->group(group_);
}

// CLI11 would read 010 as 8, and refuse 1e6.
void Flags::add_integer(const std::string& name, const std::string& help, double least, double most,
                        const std::function<void(double)>& store) const {
  add(name, "N", help, [=](const std::string& text) {
    const double value = detail::parse_number(text).value_or(NAN);
    if (value != std::floor(value)) {
      throw InvalidArgument(fmt::format("{} is '{}', which is not a whole number", name, text));
    }
    if (value < least || value > most) {
      throw InvalidArgument(fmt::format("{} is {}; give {} to {}", name, text, least, most));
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
      throw InvalidArgument(fmt::format("{} is '{}'; give {}", name, text, all));
    }
    store(found - names.begin());
  });
}

CommandLine::CommandLine(const std::string& program, const std::string& description)
    : app_(std::make_unique<CLI::App>(description, program)) {
  app_->set_version_flag("--version", "saccade " SACCADE_VERSION);
  app_->require_subcommand(0, 1);
  app_->option_defaults()->take_last();
}

CommandLine::~CommandLine() = default;

Flags CommandLine::flags() const { return Flags(*app_); }

Flags CommandLine::add_subcommand(const std::string& name, const std::string& description) const {
  return Flags(*app_->add_subcommand(name, description));
}

bool CommandLine::parse(int argc, char** argv) const {
  try {
    app_->parse(argc, argv);
    return true;
  } catch (const CLI::Success& request) {
    app_->exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    throw InvalidArgument(error.what());
  }
}

std::string CommandLine::subcommand() const {
  const std::vector<CLI::App*> given = app_->get_subcommands();
  return given.empty() ? "" : given.front()->get_name();
}

std::string CommandLine::help() const { return app_->help(); }

}  // namespace saccade::cli

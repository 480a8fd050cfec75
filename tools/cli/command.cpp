#include "cli/command.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <sstream>

#include "yawbox/detail/strings.hpp"
#include "yawbox/io/file.hpp"
#include "yawbox/io/text.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox::tools {
namespace {

[[noreturn]] void reject(const std::string& names, const std::string& expected,
                         const std::string& given) {
  const std::string long_name = names.substr(names.rfind(',') + 1);
  throw UsageError(long_name + " must be " + expected + ", but is " + io::quote(given));
}

double parse_real(const std::string& names, const std::string& given) {
  const std::vector<double> values = parse_numbers(given);
  if (values.size() != 1) reject(names, "a number such as 0.5", given);
  return values.front();
}

std::int64_t parse_integer(const std::string& names, const std::string& given, std::int64_t least,
                           std::int64_t most) {
  const char* const end = given.data() + given.size();
  std::int64_t value = 0;
  const auto result = std::from_chars(given.data(), end, value);
  if (result.ec == std::errc() && result.ptr == end && value >= least && value <= most)
    return value;
  reject(names, "a whole number from " + std::to_string(least) + " to " + std::to_string(most),
         given);
}

/// The deepest command that the command line reached, and the words that lead to it.
std::pair<const CLI::App*, std::string> reached_command(const CLI::App& program) {
  const CLI::App* app = &program;
  std::string words = app->get_name();
  while (!app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
    words += ' ' + app->get_name();
  }
  return {app, words};
}

/// CLI11 reports what is missing before what it did not know, though a typo causes both.
std::string describe(const CLI::App& program, const CLI::ParseError& error) {
  const auto [app, words] = reached_command(program);
  const std::string commands = CLI::detail::join(
      app->get_subcommands(nullptr), [](const CLI::App* command) { return command->get_name(); },
      ", ");
  const std::vector<std::string> unknown = program.remaining(true);
  std::string problem = error.what();
  if (!unknown.empty()) problem = "unexpected argument " + io::quote(unknown.front());
  if (!commands.empty()) {
    problem = (unknown.empty() ? "no command given" : problem) + "; the commands are " + commands;
  }
  return problem + "\nSee '" + words + " --help'.";
}

}  // namespace

void note(const std::string& message) { std::fprintf(stderr, "yawbox: %s\n", message.c_str()); }

std::vector<std::string> parse_items(std::string_view text, char separator) {
  std::vector<std::string> items;
  for (const std::string_view item : detail::split(text, separator))
    items.push_back(CLI::detail::trim_copy(std::string(item)));
  return items;
}

std::vector<double> parse_numbers(std::string_view text) {
  std::vector<double> values;
  for (const std::string& item : parse_items(text)) {
    if (!std::isfinite(values.emplace_back(io::parse_number(item).value_or(NAN)))) return {};
  }
  return values;
}

Assignment parse_assignment(std::string_view text) {
  const auto trimmed = [](std::string_view part) {
    return CLI::detail::trim_copy(std::string(part));
  };
  const std::size_t sign = text.rfind('=');
  if (sign == std::string_view::npos) return {"", trimmed(text)};
  return {trimmed(text.substr(0, sign)), trimmed(text.substr(sign + 1))};
}

void Argument::required() const { option_->required(); }
bool Argument::is_given() const { return option_->count() > 0; }
std::string Argument::name() const { return option_->get_name(); }

Command Command::add_command(const std::string& name, const std::string& summary,
                             const std::string& details) {
  app_->require_subcommand(1);
  return Command(app_->add_subcommand(name, summary)->footer(details)->group("Commands"));
}

void Command::on_run(std::function<void()> run) { app_->callback(std::move(run)); }

Argument Command::flag(const std::string& names, bool& target, const std::string& help) {
  return Argument(app_->add_flag(names, target, help));
}

Argument Command::value(const std::string& names, const std::string& hint,
                        const std::function<void(const std::string&)>& take,
                        const std::string& help) {
  return Argument(app_->add_option_function<std::string>(names, take, help)->type_name(hint));
}

Argument Command::text(const std::string& names, const std::string& hint, std::string& target,
                       const std::string& help) {
  const auto take = [names, &target](const std::string& given) {
    if (given.empty()) reject(names, "a name", given);
    target = given;
  };
  return value(names, hint, take, help);
}

Argument Command::texts(const std::string& names, const std::string& hint,
                        std::vector<std::string>& target, const std::string& help) {
  const bool is_positional = names.front() != '-';
  return Argument(
      app_->add_option(names, target, help)->type_name(hint)->allow_extra_args(is_positional));
}

Argument Command::list(const std::string& names, const std::string& hint,
                       std::vector<std::string>& target, const std::string& help) {
  const auto trim = [](const std::string& item) { return CLI::detail::trim_copy(item); };
  CLI::Option* const option = app_->add_option(names, target, help)->type_name(hint);
  return Argument(option->allow_extra_args(false)->delimiter(',')->transform(trim));
}

Argument Command::number(const std::string& names, const std::string& hint, double& target,
                         const std::string& help) {
  return value(
      names, hint,
      [names, &target](const std::string& given) { target = parse_real(names, given); }, help);
}

Argument Command::number(const std::string& names, const std::string& hint,
                         std::optional<double>& target, const std::string& help) {
  return value(
      names, hint,
      [names, &target](const std::string& given) { target = parse_real(names, given); }, help);
}

Argument Command::numbers(const std::string& names, const std::string& hint,
                          std::vector<double>& target, const std::string& help) {
  const auto take = [names, hint, &target](const std::string& given) {
    const std::size_t most = std::count(hint.begin(), hint.end(), ',') + 1;
    const std::size_t least = hint.back() == ']' ? most - 1 : most;
    target = parse_numbers(given);
    if (target.size() == least || target.size() == most) return;
    const std::string choice = least == most ? "" : std::to_string(least) + " or ";
    reject(names, choice + std::to_string(most) + " numbers, " + hint, given);
  };
  return value(names, hint, take, help);
}

Argument Command::integer(const std::string& names, const std::string& hint, std::int64_t& target,
                          std::int64_t least, std::int64_t most, const std::string& help) {
  const auto take = [names, least, most, &target](const std::string& given) {
    target = parse_integer(names, given, least, most);
  };
  return value(names, hint, take, help);
}

Argument Command::integer(const std::string& names, const std::string& hint,
                          std::optional<int>& target, int least, int most,
                          const std::string& help) {
  const auto take = [names, least, most, &target](const std::string& given) {
    target = static_cast<int>(parse_integer(names, given, least, most));
  };
  return value(names, hint, take, help);
}

Argument Command::values(const std::string& names, const std::string& hint,
                         const std::function<void(const std::string&)>& take,
                         const std::string& help) {
  const auto take_all = [take](const std::vector<std::string>& items) {
    for (const std::string& item : items) take(CLI::detail::trim_copy(item));
  };
  CLI::Option* const option =
      app_->add_option_function<std::vector<std::string>>(names, take_all, help);
  return Argument(option->type_name(hint)->allow_extra_args(false)->delimiter(','));
}

Argument Command::word(const std::string& names, const std::vector<std::string>& words,
                       const std::function<bool(const std::string&)>& choose,
                       const std::string& help) {
  const auto take = [names, words, choose](const std::string& given) {
    if (!choose(given)) reject(names, "one of " + CLI::detail::join(words, ", "), given);
  };
  return value(names, CLI::detail::join(words, "|"), take, help);
}

void run_program(int argc, char** argv, void (*add_commands)(Command& program)) {
  CLI::App app("Upright 3D box geometry for robots.", "yawbox");
  app.set_version_flag("--version", std::string("yawbox ") + version(), "Print the version");
  app.footer(
      "Results go to stdout, and messages to stderr.\n"
      "Exit status: 0, 1 for bad input, 2 for bad usage, 3 for a score that fails its gate.\n"
      "\n"
      "Example:\n"
      "  yawbox demo\n"
      "  yawbox nms --help");
  constexpr std::size_t names_width = 32;  // most options then share a line with their help
  app.get_formatter()->column_width(names_width);
  app.get_formatter()->label("REQUIRED", "(required)");
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->label("Positionals", "Arguments");
  Command program(&app);
  add_commands(program);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text, text);
    io::write_file("-", text.str());
  } catch (const CLI::ParseError& error) {
    throw UsageError(describe(app, error));
  }
}

}  // namespace yawbox::tools

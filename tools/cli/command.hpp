#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "yawbox/error.hpp"
#include "yawbox/names.hpp"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace yawbox::tools {

/// A fault in the command line rather than in a file: exit status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Tells the user something on stderr.
void note(const std::string& message);

/// With the library's options spelled as flags.
std::string message_of(const Error& error);

/// The parts of an option's value, without the spaces around them.
std::vector<std::string> parse_items(std::string_view text, char separator = ',');
/// The numbers between commas, or none if one of them is not a finite number.
std::vector<double> parse_numbers(std::string_view text);

/// "NAME=VALUE", or a value alone, whose name is empty.
struct Assignment {
  std::string name;
  std::string value;
};
Assignment parse_assignment(std::string_view text);

/// An argument that has been declared.
class Argument {
 public:
  explicit Argument(CLI::Option* option) : option_(option) {}
  void required() const;
  /// These two are for a command that runs.
  bool is_given() const;
  std::string name() const;

 private:
  CLI::Option* option_;
};

/// Declares a command's arguments. It is the only door to CLI11, which is slow to compile.
///
/// `names` is "-o,--output" for an option and "BOXES" for a positional argument; `hint` stands for
/// the value in --help. A target keeps its value unless the argument is given.
class Command {
 public:
  explicit Command(CLI::App* app) : app_(app) {}

  /// A command below this one. `details` follow the options in --help, and end with an example.
  Command add_command(const std::string& name, const std::string& summary,
                      const std::string& details);

  /// Makes `run` this command's action. Returns its argument, for the targets to point into.
  template <class Arguments>
  Arguments& on_run(void (*run)(const Arguments&)) {
    const auto arguments = std::make_shared<Arguments>();
    on_run([run, arguments] { run(*arguments); });
    return *arguments;
  }
  void on_run(std::function<void()> run);

  Argument flag(const std::string& names, bool& target, const std::string& help);
  Argument text(const std::string& names, const std::string& hint, std::string& target,
                const std::string& help);
  /// Any number of positional arguments, or an option that may be repeated.
  Argument texts(const std::string& names, const std::string& hint,
                 std::vector<std::string>& target, const std::string& help);
  /// An option that may be repeated, and takes items with commas between them.
  Argument list(const std::string& names, const std::string& hint, std::vector<std::string>& target,
                const std::string& help);
  /// A finite number.
  Argument number(const std::string& names, const std::string& hint, double& target,
                  const std::string& help);
  Argument number(const std::string& names, const std::string& hint, std::optional<double>& target,
                  const std::string& help);
  /// Finite numbers with commas between them, as many as `hint` has parts: "X,Y,Z", or "X,Y[,Z]".
  Argument numbers(const std::string& names, const std::string& hint, std::vector<double>& target,
                   const std::string& help);
  Argument integer(const std::string& names, const std::string& hint, std::int64_t& target,
                   std::int64_t least, std::int64_t most, const std::string& help);
  Argument integer(const std::string& names, const std::string& hint, std::optional<int>& target,
                   int least, int most, const std::string& help);
  /// Any value. `take` gets its text, and throws `UsageError` for a bad one.
  Argument value(const std::string& names, const std::string& hint,
                 const std::function<void(const std::string&)>& take, const std::string& help);
  /// The same for a `list`.
  Argument values(const std::string& names, const std::string& hint,
                  const std::function<void(const std::string&)>& take, const std::string& help);

  /// One of several words, in any letter case.
  template <class Value>
  Argument choice(const std::string& names, Value& target,
                  const std::vector<std::pair<std::string, Value>>& choices,
                  const std::string& help) {
    std::vector<std::string> words;
    words.reserve(choices.size());
    for (const auto& entry : choices) words.push_back(entry.first);
    const auto choose = [&target, choices](const std::string& given) {
      for (const auto& [word, meaning] : choices) {
        if (!equal_ignoring_case(given, word)) continue;
        target = meaning;
        return true;
      }
      return false;
    };
    return word(names, words, choose, help);
  }
  /// A value of one of the library's enumerations, by either of its names: one of `offered`, or by
  /// default any. The target may be optional.
  template <class E, class Target>
  Argument named(const std::string& names, Target& target, const std::string& help,
                 std::vector<E> offered = {}) {
    if (offered.empty()) {
      for (std::size_t k = 0; k < enum_names<E>.size(); ++k) offered.push_back(static_cast<E>(k));
    }
    std::vector<std::string> words;
    for (const E each : offered) {
      std::string& shown = words.emplace_back(short_name_of(each));
      std::replace(shown.begin(), shown.end(), '_', '-');
    }
    const auto choose = [&target, offered](const std::string& given) {
      const auto found = std::find(offered.begin(), offered.end(), find_named<E>(given));
      if (found != offered.end()) target = *found;
      return found != offered.end();
    };
    return word(names, words, choose, help);
  }

 private:
  /// `choose` says whether it knows the text. `words` are for --help and for messages.
  Argument word(const std::string& names, const std::vector<std::string>& words,
                const std::function<bool(const std::string&)>& choose, const std::string& help);

  CLI::App* app_;
};

/// Parses the command line and runs the command that it names, or prints the help or the version.
void run_program(int argc, char** argv, void (*add_commands)(Command& program));

}  // namespace yawbox::tools

#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "yawbox/detail/attributes.hpp"

namespace yawbox {

enum class ErrorKind {
  misuse,    ///< a wrong shape or option
  bad_file,  ///< a file is damaged, ambiguous or past a limit
  system,    ///< a file or folder cannot be opened, read or written
};

/// The message names the function or file, the argument or line, and the value. Bad numbers in
/// memory never throw: they make their own row invalid.
class YAWBOX_API Error : public std::runtime_error {
 public:
  /// Writes an option, and a value that may be empty, as the users of an interface type them.
  using Spelling = std::function<std::string(std::string_view option, std::string_view value)>;

  /// Misuse.
  explicit Error(const std::string& message);
  /// There is no move, which would leave an error without its texts.
  Error(const Error&) = default;
  Error& operator=(const Error&) = default;

  /// Its message is "FUNCTION: PROBLEM".
  static Error misuse(const std::string& function, const std::string& problem);
  /// Its message is "PATH: PROBLEM".
  static Error bad_file(const std::string& path, const std::string& problem);
  /// Its message is "PATH: PROBLEM: " and the system's words for `code`, an `errno`.
  static Error system(const std::string& path, const std::string& problem, int code);

  /// Stands for an option within a message, so that each interface can spell it in its own way.
  /// `what()` has "option=value". Options go by their names in C++.
  static std::string mention(std::string_view option, std::string_view value = {});

  ErrorKind kind() const { return kind_; }
  /// The file or folder at fault. Empty for misuse.
  const std::string& path() const { return texts_->path; }
  /// The `errno` of a system error, and otherwise 0.
  int code() const { return code_; }
  /// The first option that the message mentions, which would settle the matter. It may be empty.
  std::string option() const;

  /// `what()`, with another spelling of the options.
  std::string message(const Spelling& spell) const;
  /// The same without the name of a function, for users who called none.
  std::string problem(const Spelling& spell) const;

 private:
  struct Texts {
    std::string path;
    std::string lead;  ///< "FUNCTION: ", or empty
    std::string marked_problem;
  };

  Error(ErrorKind kind, Texts texts, int code);

  ErrorKind kind_;
  std::shared_ptr<const Texts> texts_;  // shared, so that a copy cannot throw
  int code_;
};

/// For the headers, which must compile under `-fno-exceptions` too.
[[noreturn]] YAWBOX_API void throw_error(const std::string& message);

}  // namespace yawbox

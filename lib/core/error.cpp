#include "yawbox/error.hpp"

#include <system_error>
#include <utility>

#include "yawbox/detail/strings.hpp"

namespace yawbox {
namespace {

/// A mention is the option and its value between three of these. No path holds one, and quotes from
/// files have their control characters taken out.
constexpr char mark = '\0';

std::string spell_mentions(std::string_view marked, const Error::Spelling& spell) {
  const std::vector<std::string_view> parts = detail::split(marked, mark);
  std::string message(parts[0]);
  std::size_t next = 1;
  for (; next + 2 < parts.size(); next += 3) {
    message.append(spell(parts[next], parts[next + 1])).append(parts[next + 2]);
  }
  for (; next < parts.size(); ++next) message.append(" ").append(parts[next]);  // stray marks
  return message;
}

std::string as_assignment(std::string_view option, std::string_view value) {
  return detail::concat(option, value.empty() ? "" : "=", value);
}

}  // namespace

Error::Error(ErrorKind kind, Texts texts, int code)
    : std::runtime_error(texts.lead + spell_mentions(texts.marked_problem, as_assignment)),
      kind_(kind),
      texts_(std::make_shared<Texts>(std::move(texts))),
      code_(code) {}

Error::Error(const std::string& message) : Error(ErrorKind::misuse, {"", "", message}, 0) {}

Error Error::misuse(const std::string& function, const std::string& problem) {
  return {ErrorKind::misuse, {"", function + ": ", problem}, 0};
}

Error Error::bad_file(const std::string& path, const std::string& problem) {
  return {ErrorKind::bad_file, {path, "", detail::concat(path, ": ", problem)}, 0};
}

Error Error::system(const std::string& path, const std::string& problem, int code) {
  const std::string reason = std::generic_category().message(code);
  return {ErrorKind::system, {path, "", detail::concat(path, ": ", problem, ": ", reason)}, code};
}

std::string Error::mention(std::string_view option, std::string_view value) {
  return detail::concat(mark, option, mark, value, mark);
}

std::string Error::option() const {
  const std::vector<std::string_view> parts = detail::split(texts_->marked_problem, mark);
  return std::string(parts.size() > 3 ? parts[1] : "");
}

std::string Error::message(const Spelling& spell) const { return texts_->lead + problem(spell); }

std::string Error::problem(const Spelling& spell) const {
  return spell_mentions(texts_->marked_problem, spell);
}

void throw_error(const std::string& message) { throw Error(message); }

}  // namespace yawbox

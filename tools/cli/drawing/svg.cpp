#include "cli/drawing/svg.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "yawbox/io/text.hpp"

namespace yawbox::tools {
namespace {

std::string hundredths(double value) {
  return io::Digits(std::round(value * 100) / 100 + 0.0).string();
}

/// The length of the UTF-8 character that starts `text`, or 0 if XML does not allow it.
std::size_t character_size(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return lead >= ' ' || lead == '\t' || lead == '\n' ? 1 : 0;
  const std::size_t size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  const std::string_view character = text.substr(0, size);
  const bool is_barred = character == "\uFFFE" || character == "\uFFFF";
  return io::find_invalid_utf8(character) == std::string_view::npos && !is_barred ? size : 0;
}

/// Removes the first character of `text` and returns it, or U+FFFD in place of a bad byte.
std::string_view take_character(std::string_view& text) {
  const std::size_t size = character_size(text);
  const std::string_view character = size == 0 ? "\uFFFD" : text.substr(0, size);
  text.remove_prefix(std::max<std::size_t>(size, 1));
  return character;
}

void append_escaped(std::string& document, std::string_view text) {
  while (!text.empty()) {
    switch (const std::string_view character = take_character(text); character.front()) {
      case '&':
        document += "&amp;";
        break;
      case '<':
        document += "&lt;";
        break;
      case '>':
        document += "&gt;";
        break;
      case '"':
        document += "&quot;";
        break;
      default:
        document += character;
    }
  }
}

}  // namespace

Svg::Attribute::Attribute(const char* attribute_name, std::string_view text)
    : name(attribute_name), value(text) {}

Svg::Attribute::Attribute(const char* attribute_name, double number)
    : name(attribute_name), value(hundredths(number)) {}

Svg::Svg(double width, double height) {
  open("svg", {{"xmlns", "http://www.w3.org/2000/svg"},
               {"width", width},
               {"height", height},
               {"viewBox", "0 0 " + hundredths(width) + ' ' + hundredths(height)},
               {"font-family", "Helvetica, Arial, 'DejaVu Sans', sans-serif"}});
}

void Svg::start_tag(const char* tag, Attributes attributes) {
  document_.append("<").append(tag);
  for (const Attribute& attribute : attributes) {
    document_.append(" ").append(attribute.name).append("=\"");
    append_escaped(document_, attribute.value);
    document_ += '"';
  }
}

void Svg::open(const char* tag, Attributes attributes) {
  start_tag(tag, attributes);
  document_ += ">\n";
  open_tags_.push_back(tag);
}

void Svg::close() {
  document_.append("</").append(open_tags_.back()).append(">\n");
  open_tags_.pop_back();
}

void Svg::element(const char* tag, Attributes attributes, std::string_view content) {
  start_tag(tag, attributes);
  if (content.empty()) {
    document_ += "/>\n";
    return;
  }
  document_ += '>';
  append_escaped(document_, content);
  document_.append("</").append(tag).append(">\n");
}

void Svg::rect(Pixel corner, double width, double height, std::string_view fill) {
  element("rect",
          {{"x", corner.x}, {"y", corner.y}, {"width", width}, {"height", height}, {"fill", fill}});
}

void Svg::line(Pixel from, Pixel to) {
  element("line", {{"x1", from.x}, {"y1", from.y}, {"x2", to.x}, {"y2", to.y}});
}

void Svg::text(Pixel at, std::string_view content, std::string_view anchor) {
  element("text", {{"x", at.x}, {"y", at.y}, {"text-anchor", anchor}}, content);
}

std::string Svg::finish() {
  while (!open_tags_.empty()) close();
  return std::move(document_);
}

std::string Svg::points(const std::vector<Pixel>& pixels) {
  std::string list;
  for (const Pixel& pixel : pixels) {
    list += (list.empty() ? "" : " ") + hundredths(pixel.x) + ',' + hundredths(pixel.y);
  }
  return list;
}

double Svg::text_width(std::string_view content) {
  constexpr double narrow_width = 0.6;  // of the font size, a generous mean for sans-serif letters
  double width = 0;
  // Characters of three bytes or more are mostly East Asian, and square.
  while (!content.empty()) width += take_character(content).size() >= 3 ? 1.0 : narrow_width;
  return width;
}

std::string Svg::shorten(std::string_view content, std::size_t characters) {
  std::string shown;
  for (std::size_t count = 1; !content.empty(); ++count) {
    const std::string_view character = take_character(content);
    if (count == characters && !content.empty()) return shown + "\u2026";
    shown += character;
  }
  return shown;
}

std::string fixed(double value, int decimals) {
  constexpr int longest_whole_part = 320;  // the greatest double has 309 digits
  std::string digits(longest_whole_part + decimals, ' ');
  char* const first = digits.data();
  const auto result =
      std::to_chars(first, first + digits.size(), value, std::chars_format::fixed, decimals);
  digits.resize(result.ptr - first);
  if (digits[0] == '-' && digits.find_first_not_of("-0.") == std::string::npos) digits.erase(0, 1);
  return digits;
}

}  // namespace yawbox::tools

#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace yawbox::tools {

/// A place in a picture: x to the right, y down.
struct Pixel {
  double x = 0;
  double y = 0;
};

/// Builds an SVG document. Every text and attribute value is escaped, whatever its bytes.
class Svg {
 public:
  struct Attribute {
    Attribute(const char* attribute_name, std::string_view text);
    /// Rounded to a hundredth.
    Attribute(const char* attribute_name, double number);

    const char* name;
    std::string value;
  };
  using Attributes = std::initializer_list<Attribute>;

  Svg(double width, double height);

  /// An element that holds the following ones, up to its `close`.
  void open(const char* tag, Attributes attributes = {});
  void close();
  void element(const char* tag, Attributes attributes, std::string_view content = {});

  void rect(Pixel corner, double width, double height, std::string_view fill);
  void line(Pixel from, Pixel to);
  /// `anchor` is "start", "middle" or "end".
  void text(Pixel at, std::string_view content, std::string_view anchor = "start");

  /// Closes what is open, and returns the document.
  std::string finish();

  /// The value of a polygon's or polyline's `points`.
  static std::string points(const std::vector<Pixel>& pixels);
  /// A generous guess at the width of a text, in units of its font size.
  static double text_width(std::string_view content);
  /// At most `characters` of a text, the last being an ellipsis if it was longer.
  static std::string shorten(std::string_view content, std::size_t characters);

 private:
  void start_tag(const char* tag, Attributes attributes);

  std::string document_;
  std::vector<const char*> open_tags_;
};

/// A number with that many decimals, in any locale.
std::string fixed(double value, int decimals);

}  // namespace yawbox::tools

#include "yawbox/io/footprint.hpp"

#include <algorithm>
#include <cmath>

#include "io/text.hpp"
#include "yawbox/fitting.hpp"

namespace yawbox::io {
namespace {

/// Reads WKT from its front.
class WktCursor {
 public:
  explicit WktCursor(std::string_view text) : rest_(text) {}

  std::string_view rest() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_;
  }

  bool take(std::string_view token) {
    if (!equal_ignoring_case(rest().substr(0, token.size()), token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  bool take(double& number) {
    const std::string_view word = rest().substr(0, rest().find_first_of(" \t\r\n,()"));
    number = parse_number(word).value_or(NAN);
    return std::isfinite(number) && take(word);
  }

 private:
  std::string_view rest_;
};

}  // namespace

std::string footprint_text(View<const double> corners, Workspace& workspace) {
  if (corners.rows() > 0 && corners.cols() < 2)
    throw Error::misuse("footprint_text", "corners must have 2 columns");
  // The hull of a small square around each corner, in whole steps. What is left after rounding,
  // half a step, is more than float32 is out by within 1 km.
  constexpr double steps = 1e4;
  std::vector<double> around;
  around.reserve(8 * corners.rows());
  for (std::int64_t row = 0; row < corners.rows(); ++row) {
    const double x = std::rint(corners(row, 0) * steps);
    const double y = std::rint(corners(row, 1) * steps);
    around.insert(around.end(), {x - 1, y - 1, x + 1, y - 1, x + 1, y + 1, x - 1, y + 1});
  }
  const View<const double> grid(around.data(), 4 * corners.rows(), 2);
  std::vector<std::int32_t> ring(grid.rows());
  const std::int64_t count = convex_hull(grid, ring, workspace);
  if (count < 3) return "POLYGON EMPTY";

  std::string text = "POLYGON ((";
  for (std::int64_t k = 0; k <= count; ++k) {
    const std::int32_t row = ring[k % count];
    text.append(Digits(grid(row, 0) / steps).view()).append(" ");
    text.append(Digits(grid(row, 1) / steps).view()).append(k < count ? ", " : "))");
  }
  return text;
}

std::vector<Vector2<double>> parse_footprint(std::string_view text, const std::string& name) {
  WktCursor wkt(text);
  const auto expect = [&](bool holds, const char* what) {
    if (holds) return;
    throw Error::bad_file(name, concat("must be WKT, and needs ", what, " at ",
                                       wkt.rest().empty() ? "its end" : quote(wkt.rest())));
  };
  std::vector<Vector2<double>> ring;
  if (wkt.rest().empty()) return ring;
  expect(wkt.take("POLYGON"), "the word POLYGON");
  if (!wkt.take("EMPTY")) {
    expect(wkt.take("(") && wkt.take("("), "two opening brackets");
    do {
      Vector2<double>& corner = ring.emplace_back();
      expect(wkt.take(corner.x) && wkt.take(corner.y), "a finite number");
    } while (wkt.take(","));
    expect(wkt.take(")"), "a comma or a closing bracket after x and y");
    expect(wkt.take(")"), "a closing bracket after its one ring");
    if (ring.size() < 4 || ring[0].x != ring.back().x || ring[0].y != ring.back().y)
      throw Error::bad_file(name, "must have at least 4 points, and end with its first");
    ring.pop_back();
  }
  expect(wkt.rest().empty(), "to end");
  return ring;
}

const TableColumn* footprints_of(const BoxTable& table) {
  const TableColumn* const column = find_column(table.columns, footprint_column);
  if (column == nullptr || !column->is_spelled()) return nullptr;
  for (std::int64_t row = 0; row < column->size(); ++row) {
    if ((*column)[row].find('(') != std::string_view::npos) return column;
  }
  return nullptr;
}

void drop_footprints(BoxTable& table) {
  if (const TableColumn* const column = footprints_of(table))
    table.columns.erase(table.columns.begin() + (column - table.columns.data()));
}

}  // namespace yawbox::io

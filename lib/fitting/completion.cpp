#include <algorithm>
#include <limits>

#include "fitting/boxes.hpp"
#include "yawbox/box_filter.hpp"

namespace yawbox {
namespace fitting {
namespace {

void check_options(const detail::Arguments& check, const CompletionOptions& options) {
  const SizePrior& prior = options.prior;
  check_positive(check, "prior.length", prior.length);
  check_positive(check, "prior.width", prior.width);
  check.require(prior.width <= prior.length, "prior.width", "at most prior.length", prior.width);
  if (prior.height != 0) check_positive(check, "prior.height", prior.height);
  if (prior.tolerance != 0) check_positive(check, "prior.tolerance", prior.tolerance);
}

bool footprint_fits(const Box<double>& box, const SizePrior& prior) {
  return box.dx <= prior.length * (1 + prior.tolerance) &&
         box.dy <= prior.width * (1 + prior.tolerance);
}

/// The same solid with the object's length first.
Box<double> lengthwise(const Box<double>& box, const CompletionOptions& options) {
  const SizePrior& prior = options.prior;
  if (options.heading && std::isfinite(*options.heading)) {
    const Box<double> hinted = align_heading(box, *options.heading, Turns::quarter);
    const Box<double> across = align_heading(quarter_turned(hinted), *options.heading);
    return !footprint_fits(hinted, prior) && footprint_fits(across, prior) ? across : hinted;
  }
  const double slack = prior.width * prior.tolerance;
  Box<double> result = is_lengthwise(box, options.sensor, prior.width - slack, prior.width + slack)
                           ? box
                           : quarter_turned(box);
  if (result.yaw < -quarter_turn || result.yaw >= quarter_turn)
    result.yaw = wrapped(result.yaw, pi);
  return result;
}

/// How far the centre moves as a side grows and the faces turned to the sensor stay.
double shift_of(double growth, bool is_low_kept, bool is_high_kept) {
  if (is_low_kept) return growth / 2;
  return is_high_kept ? -growth / 2 : 0;
}

/// Rounds `grown` to `T` outwards, so that it holds what the measured box held.
template <class T>
Box<T> rounded_outwards(const Box<double>& grown) {
  constexpr double epsilon = std::numeric_limits<T>::epsilon();
  Box<T> box = box_cast<T>(grown);
  const double flat = 2 * epsilon * (std::abs(grown.x) + std::abs(grown.y)) +
                      2 * epsilon * (grown.dx + grown.dy) * (2 + std::abs(grown.yaw));
  box.dx = static_cast<T>(grown.dx + flat);
  box.dy = static_cast<T>(grown.dy + flat);
  box.dz = static_cast<T>(grown.dz + 2 * epsilon * (std::abs(grown.z) + grown.dz));
  return box;
}

template <class T>
Completion<T> complete(const Box<T>& measured, const CompletionOptions& options) {
  const detail::Arguments check("complete_box");
  check_options(check, options);
  const std::optional<Plane> ground = normalised(options.ground);
  if (!geometry::is_valid(measured) || !is_finite(options.sensor)) {
    const Box<T> kept = geometry::is_valid(measured) ? measured : invalid_box<T>;
    return {measured, kept, Source::measured, Source::measured, Source::measured, false};
  }

  const SizePrior& prior = options.prior;
  const Box<double> seen = lengthwise(box_cast<double>(measured), options);
  Box<double> box = seen;
  box.dx = std::max(seen.dx, prior.length);
  box.dy = std::max(seen.dy, prior.width);
  const Faces kept = faces_towards(seen, options.sensor);
  const Vector2<double> centre =
      Frame(seen).to_world({shift_of(box.dx - seen.dx, kept.rear, kept.front),
                            shift_of(box.dy - seen.dy, kept.right, kept.left)});
  box.x = centre.x;
  box.y = centre.y;

  double drop = 0;
  if (ground) {
    const double ground_z = -(ground->a * box.x + ground->b * box.y + ground->d) / ground->c;
    drop = std::max(seen.z - seen.dz / 2 - ground_z, 0.0);
  }
  const double standing_height = seen.dz + drop;
  box.dz = std::max(standing_height, prior.height);
  box.z += (box.dz - seen.dz) / 2 - drop;

  const auto source = [](double before, double after) {
    return after > before ? Source::prior : Source::measured;
  };
  const bool height_fits =
      prior.height == 0 || standing_height <= prior.height * (1 + prior.tolerance);
  const bool is_unchanged =
      box.dx == seen.dx && box.dy == seen.dy && box.dz == seen.dz && box.yaw == measured.yaw;
  return {measured,
          is_unchanged ? measured : rounded_outwards<T>(box),
          source(seen.dx, box.dx),
          source(seen.dy, box.dy),
          source(seen.dz, box.dz),
          footprint_fits(seen, prior) && height_fits};
}

}  // namespace
}  // namespace fitting

const char* source_name(Source source) { return source == Source::prior ? "prior" : "measured"; }

Completion<float> complete_box(const Box<float>& measured, const CompletionOptions& options) {
  return fitting::complete(measured, options);
}
Completion<double> complete_box(const Box<double>& measured, const CompletionOptions& options) {
  return fitting::complete(measured, options);
}

}  // namespace yawbox

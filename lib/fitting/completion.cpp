#include <algorithm>
#include <limits>

#include "fitting/boxes.hpp"
#include "yawbox/box_filter.hpp"
#include "yawbox/names.hpp"

namespace yawbox {
namespace fitting {
namespace {

/// What is known of an object besides its box.
struct Setting {
  Vector2<double> sensor;
  std::optional<double> heading;
  std::optional<Plane> ground;
  double hidden_width;
};

void check_prior(const detail::Arguments& check, const SizePrior& prior) {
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
Box<double> lengthwise(const Box<double>& box, const SizePrior& prior, const Setting& setting) {
  if (setting.heading && std::isfinite(*setting.heading)) {
    const Box<double> hinted = align_heading(box, *setting.heading, Turns::quarter);
    const Box<double> across = align_heading(quarter_turned(hinted), *setting.heading);
    return !footprint_fits(hinted, prior) && footprint_fits(across, prior) ? across : hinted;
  }
  const double slack = prior.width * prior.tolerance;
  Box<double> result = is_lengthwise(box, setting.sensor, prior.width - slack, prior.width + slack)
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

/// From the box's bottom down to the ground under its centre.
double gap_below(const Box<double>& box, const std::optional<Plane>& ground) {
  if (!ground) return 0;
  const double ground_z = -(ground->a * box.x + ground->b * box.y + ground->d) / ground->c;
  return std::max(box.z - box.dz / 2 - ground_z, 0.0);
}

double tallest(const SizePrior& prior) {
  constexpr double tallest_person = 2.2;
  constexpr double height_per_width = 1.6;  // of a truck
  if (prior.height > 0) return prior.height * (1 + prior.tolerance);
  return std::max(tallest_person, height_per_width * prior.width);
}

/// `seen` has the length first.
Mismatch mismatch_of(const Box<double>& seen, const SizePrior& prior, const Setting& setting) {
  // From any side an object shows its width or more; dark paint and glass take some of that away.
  constexpr double least_share = 2.0 / 3;
  constexpr double firing_gap = 0.2 * pi / 180;  // an object may go on this far at each end
  constexpr double beam_gap = 1 * pi / 180;      // and this far above its highest return
  constexpr double mirror = 0.25;                // metres, which a width is given without
  const Vector2<double> ray = Vector2<double>{seen.x, seen.y} - setting.sensor;
  const double range = std::sqrt(ray.x * ray.x + ray.y * ray.y);
  const double top = seen.dz + gap_below(seen, setting.ground);
  constexpr double length_per_height = 4;  // of a sports car or a bus
  const double height = prior.height > 0 ? prior.height : prior.length / length_per_height;

  Box<double> body = seen;
  if (prior.length > shortest_flank) body.dy -= mirror;
  if (!footprint_fits(body, prior)) return Mismatch::too_large;
  if (top > tallest(prior)) return Mismatch::too_tall;
  if (setting.ground && top + beam_gap * range < least_share * height) return Mismatch::too_low;
  // A line across a roof shows no face to grow from.
  if (setting.ground && seen.dz + 2 * beam_gap * range < (1 - least_share) * height)
    return Mismatch::too_small;
  // With more than half of it hidden, anything could be anything.
  const double shown = std::max(seen.dx, seen.dy);
  const double size = shown + 2 * firing_gap * range + std::min(setting.hidden_width, shown);
  return size < least_share * prior.width ? Mismatch::too_small : Mismatch::none;
}

Box<double> grown(const Box<double>& seen, const SizePrior& prior, const Setting& setting) {
  Box<double> box = seen;
  box.dx = std::max(seen.dx, prior.length);
  box.dy = std::max(seen.dy, prior.width);
  const Faces kept = faces_towards(seen, setting.sensor);
  const Vector2<double> centre =
      Frame(seen).to_world({shift_of(box.dx - seen.dx, kept.rear, kept.front),
                            shift_of(box.dy - seen.dy, kept.right, kept.left)});
  box.x = centre.x;
  box.y = centre.y;
  const double drop = gap_below(box, setting.ground);
  box.dz = std::max(seen.dz + drop, prior.height);
  box.z += (box.dz - seen.dz) / 2 - drop;
  return box;
}

template <class T>
Completion<T> left_alone(const Box<T>& measured, const Box<T>& kept, Mismatch mismatch) {
  return {measured, kept, Source::measured, Source::measured, Source::measured,
          false,    -1,   mismatch};
}

template <class T>
Completion<T> completed_as(const Box<T>& measured, const SizePrior& prior, int index,
                           const Setting& setting) {
  const Box<double> seen = lengthwise(box_cast<double>(measured), prior, setting);
  if (const Mismatch mismatch = mismatch_of(seen, prior, setting); mismatch != Mismatch::none)
    return left_alone(measured, measured, mismatch);

  const Box<double> box = grown(seen, prior, setting);
  const auto source = [](double before, double after) {
    return after > before ? Source::prior : Source::measured;
  };
  const bool is_unchanged =
      box.dx == seen.dx && box.dy == seen.dy && box.dz == seen.dz && box.yaw == measured.yaw;
  return {measured,
          is_unchanged ? measured : rounded_outwards<T>(box),
          source(seen.dx, box.dx),
          source(seen.dy, box.dy),
          source(seen.dz, box.dz),
          true,
          index};
}

template <class T>
Completion<T> complete(const Box<T>& measured, const CompletionOptions& options,
                       const Setting& setting) {
  const detail::Arguments check("complete_box");
  const SizePrior* priors = options.priors.empty() ? &options.prior : options.priors.data();
  const int count = std::max(static_cast<int>(options.priors.size()), 1);
  for (int k = 0; k < count; ++k) check_prior(check, priors[k]);
  if (!geometry::is_valid(measured)) return left_alone(measured, invalid_box<T>, Mismatch::invalid);
  if (!is_finite(setting.sensor)) return left_alone(measured, measured, Mismatch::invalid);

  Setting in_the_open = setting;
  in_the_open.hidden_width = 0;
  for (const Setting& assumed : {in_the_open, setting}) {
    for (int k = 0; k < count; ++k) {
      const Completion<T> result = completed_as(measured, priors[k], k, assumed);
      if (result.fits_prior) return result;
    }
  }
  return completed_as(measured, priors[0], 0, setting);
}

template <class T>
Completion<T> complete(const Box<T>& measured, const CompletionOptions& options) {
  return complete(measured, options,
                  {options.sensor, options.heading, normalised(options.ground), 0});
}

template <class T>
Completion<T> complete(const Observation<T>& seen, const CompletionOptions& options) {
  const Plane local = Plane::level(double{seen.box.z} - seen.box.dz / 2 - seen.clearance);
  return complete(seen.box, options,
                  {seen.sensor, options.heading, normalised(options.ground.value_or(local)),
                   seen.hidden_width});
}

}  // namespace
}  // namespace fitting

const char* source_name(Source source) { return name_of(source); }

#define YAWBOX_OVERLOADS(T)                                                                  \
  Completion<T> complete_box(const Observation<T>& seen, const CompletionOptions& options) { \
    return fitting::complete(seen, options);                                                 \
  }                                                                                          \
                                                                                             \
  Completion<T> complete_box(const Box<T>& measured, const CompletionOptions& options) {     \
    return fitting::complete(measured, options);                                             \
  }
YAWBOX_OVERLOADS(float)
YAWBOX_OVERLOADS(double)
#undef YAWBOX_OVERLOADS

}  // namespace yawbox

#pragma once

// What a cluster shows of its object, and apart from that, what a size prior adds.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yawbox/box.hpp"
#include "yawbox/view.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

/// a x + b y + c z + d = 0, in any scale and sign, as PCL's plane models are. One that is
/// vertical or not finite, as a failed estimate is, counts as no plane.
struct Plane {
  static Plane level(double z) { return {0, 0, 1, -z}; }

  double a, b, c, d;
};

enum class Visibility {
  unknown,      ///< too few points, or no flat face
  single_face,  ///< fixes a line, but neither the depth nor which side is the length
  l_shape,      ///< two faces, and so a corner
};

/// The name as it is spelt above.
YAWBOX_API const char* visibility_name(Visibility visibility);

/// A box's front is at +dx/2 in its own frame, and its left at +dy/2.
struct Faces {
  bool front = false;
  bool rear = false;
  bool left = false;
  bool right = false;
};

/// The faces in the order above, as in "rear+left"; or "none".
YAWBOX_API const char* faces_name(Faces faces);
/// The reverse, or nothing for any other text.
YAWBOX_API std::optional<Faces> faces_named(std::string_view name);

struct ObserveOptions {
  /// In the frame of the points. Its height plays no part. If it is not finite, no face is seen and
  /// the range is NaN.
  Vector2<double> sensor{0, 0};
  std::optional<Plane> ground;
  /// How far from a face its points may lie, in metres; at most a tenth of the box's longer side.
  double face_tolerance = 0.15;
};

template <class T>
struct Observation {
  /// Whether a robot of that height passes under the object. Never without a ground plane.
  bool is_overhang(double robot_height) const { return clearance > robot_height; }

  Box<T> box;
  /// `box` without a vehicle's mirrors: what stands out from a seen face of 2 m or more by at most
  /// 0.35 m, over at most 0.5 m of its length. Nothing else is left out.
  Box<T> body;
  Vector2<double> sensor;
  std::int64_t points;  ///< the finite ones
  T range;              ///< in x and y, to the nearest point; NaN if there is none
  Visibility visibility;
  Faces seen;
  /// The highest and the lowest point's distances above the ground; NaN without a plane.
  T top;
  T clearance;
  /// How far the object could go on, across the line of sight, behind the nearer objects of its
  /// batch. It is 0 for one that is observed alone.
  T hidden_width = 0;
};

/// Describes a cluster and the box that was fitted to it. An invalid box is `unknown`.
YAWBOX_API Observation<float> observe_box(View<const float> points, const Box<float>& box,
                                          const ObserveOptions& options, Workspace& workspace);
YAWBOX_API Observation<double> observe_box(View<const double> points, const Box<double>& box,
                                           const ObserveOptions& options, Workspace& workspace);

/// The same for the ids and boxes of `fit_boxes`. `out` has an entry for each box.
YAWBOX_API void observe_boxes(View<const float> points, View<const std::int32_t> cluster_ids,
                              View<const float> boxes, const ObserveOptions& options,
                              View<Observation<float>> out, Workspace& workspace);
YAWBOX_API void observe_boxes(View<const double> points, View<const std::int32_t> cluster_ids,
                              View<const double> boxes, const ObserveOptions& options,
                              View<Observation<double>> out, Workspace& workspace);

/// The usual size of a kind of object, in metres: by default a car's footprint.
struct SizePrior {
  double length = 4.5;
  double width = 1.8;
  /// With 0 no box grows upwards, and the object may be 1.6 times as tall as wide, or 2.2 m.
  double height = 0;
  /// A measured side fits the prior unless it is longer by more than this share.
  double tolerance = 0.25;
  std::string name{};
};

struct CompletionOptions {
  /// If it is not finite the box stays as measured.
  Vector2<double> sensor{0, 0};
  SizePrior prior;
  /// Where the object is thought to point. It chooses the length unless the measured sides rule
  /// that out, and it chooses the front. One that is not finite counts as none.
  std::optional<double> heading;
  /// If given, the box reaches down to it under its centre.
  std::optional<Plane> ground;
  /// In place of `prior`: the first that the object can be a view of is taken. One that it shows
  /// enough of comes before any that it could be only if it is partly hidden.
  std::vector<SizePrior> priors{};
};

enum class Source { measured, prior };

YAWBOX_API const char* source_name(Source source);

/// Why a box is no view of a prior.
enum class Mismatch {
  none,
  invalid,    ///< the box, or the sensor
  too_large,  ///< a side is beyond `tolerance`, allowing a vehicle 0.25 m for its mirrors
  too_tall,
  too_low,    ///< given the ground: its top is below two thirds of the prior's height
  too_small,  ///< it shows under two thirds of the prior's width, or a third of its height
};

template <class T>
struct Completion {
  Box<T> measured;
  /// Its dx is the length. Without a hint its yaw is in [-pi/2, pi/2).
  Box<T> completed;
  /// `prior` for a side that grew, be it only down to the ground.
  Source length, width, height;
  /// If not, the box stays as measured.
  bool fits_prior;
  /// Which of `priors` was taken: 0 for `prior`, and -1 if none fits.
  int prior = -1;
  /// If none fits, what is wrong for the first.
  Mismatch mismatch = Mismatch::none;
};

/// Grows the box to the prior's size, away from the sensor: a face turned to the sensor stays where
/// it is, and no side shrinks. Where the sensor is between two opposite faces, both move equally.
/// Without a `heading`, the length is a side too long to be the width; or else the other side, if
/// just one is about the width; or else the side nearer to the line of sight.
YAWBOX_API Completion<float> complete_box(const Box<float>& measured,
                                          const CompletionOptions& options = {});
YAWBOX_API Completion<double> complete_box(const Box<double>& measured,
                                           const CompletionOptions& options = {});

/// The same for an observation's `box`, with its own `sensor` and its `hidden_width`. Unless the
/// options have a ground, the observation's `clearance` gives it.
YAWBOX_API Completion<float> complete_box(const Observation<float>& seen,
                                          const CompletionOptions& options = {});
YAWBOX_API Completion<double> complete_box(const Observation<double>& seen,
                                           const CompletionOptions& options = {});

}  // namespace yawbox

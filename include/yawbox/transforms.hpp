#pragma once

// A transform is configured once and then maps scenes to scenes. Given a temporary or a moved
// scene, it hands on what it does not change without a copy:
//
//     scene = relabel(paste(std::move(scene)));

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "yawbox/fitting.hpp"
#include "yawbox/pose.hpp"
#include "yawbox/scene.hpp"
#include "yawbox/workspace.hpp"

namespace yawbox {

// The next three move a scene's points and boxes, the box column `velocity` and the point column
// `normal`. Either column has two or three reals a row. Other columns stay as they are.

/// As `transform_points` and `transform_boxes`.
YAWBOX_API Scene transform_scene(Scene scene, const Pose& pose,
                                 std::optional<FurtherColumns> further = {});

enum class Mirror {
  left_right,  ///< y becomes -y
  front_back,  ///< x becomes -x
};
YAWBOX_API Scene mirror_scene(Scene scene, Mirror mirror = Mirror::left_right,
                              std::optional<FurtherColumns> further = {});

/// About the origin, by a factor above 0. Sizes and velocities scale too.
YAWBOX_API Scene scale_scene(Scene scene, double factor,
                             std::optional<FurtherColumns> further = {});

/// Both ends belong to it, and either may be left open. For a float32 column they are rounded to
/// float32 first.
struct ValueRange {
  std::optional<double> low;
  std::optional<double> high;
};

struct RelabelOptions {
  /// From raw labels to classes.
  std::map<std::int32_t, std::int32_t> mapping;
  /// The same, for boxes that become ignore regions of that class.
  std::map<std::int32_t, std::int32_t> ignore_mapping;
  /// A box is flagged if one of these box columns is out of its range, as NaN is.
  std::map<std::string, ValueRange> ignore_fields;
  /// The box column, of `uint8_t`, that gets the flags.
  std::string dst_ignore_mask_key = "ignore_mask";
  /// Whether a range is passed over, rather than an error, if the scene lacks its column.
  bool allow_missing_keys = false;
  /// What the raw labels are called. A scene that calls one otherwise is an error.
  std::vector<std::string> raw_label_names;
  /// What the classes are called. They replace the scene's `label_names`.
  std::vector<std::string> label_names;
};

/// Turns raw annotations into ground truth. A box whose label is in neither table is dropped, and
/// one whose label is in both gets its class from `mapping` and is flagged.
class YAWBOX_API RelabelBoxes {
 public:
  /// Throws if both tables are empty, or a range is reversed or NaN.
  explicit RelabelBoxes(RelabelOptions options);

  /// Car, Pedestrian and Cyclist at one of KITTI's difficulties, for a scene as
  /// `io::read_kitti_frame` gives it. Vans are ignore regions for cars, and seated people for
  /// pedestrians. An image box of exactly the least height passes, unlike in KITTI's evaluator.
  static RelabelBoxes kitti_easy();
  static RelabelBoxes kitti_moderate();
  static RelabelBoxes kitti_hard();

  const RelabelOptions& options() const { return options_; }

  Scene operator()(Scene scene) const;

 private:
  RelabelOptions options_;
};

struct InstanceOptions {
  /// Point columns of one integer each. A negative id marks a point of no instance.
  std::string instance_key = "instance";
  std::string semantic_key = "segment";
  /// An instance of this class gets no box.
  std::int32_t ignore_index = -1;
  /// Whether a scene that lacks either column comes back as it was, rather than being an error.
  bool allow_missing_keys = false;
  /// Any method that needs no heading.
  FitMethod method = FitMethod::axis_aligned;
  /// If given, the box column that gets each box's instance id.
  std::optional<std::string> dst_instance_key;
};

/// Replaces the boxes, their columns and `label_names` with a box around each instance, by
/// increasing id. Its label is the most frequent class, the smallest on a tie. The box holds all
/// the instance's points under `points_in_boxes`. A point that is not finite takes no part.
class YAWBOX_API InstanceToBox {
 public:
  explicit InstanceToBox(InstanceOptions options = {});

  Scene operator()(Scene scene, Workspace& workspace) const;
  Scene operator()(Scene scene) const { return (*this)(std::move(scene), *OptionalWorkspace()); }

 private:
  InstanceOptions options_;
};

/// How many boxes of a label, as the database numbers them, a scene should have.
struct PasteTarget {
  std::int32_t label;
  std::int64_t count;
};

struct PasteOptions {
  /// Whether the scene's own boxes count towards the targets.
  bool count_existing = true;
  /// Gives the same draws everywhere. Without it the system supplies one.
  std::optional<std::uint64_t> seed;
};

/// Adds stored objects to scenes, each at the place and yaw of its own box.
///
/// For each target in turn it draws the missing number of objects, and rejects those whose
/// footprint overlaps a scene box, an object accepted earlier or another of the same draw. Points
/// inside the accepted boxes are deleted. The objects' points go before the scene's, and their
/// boxes after. The objects must have every column of the scene; their others are left behind.
///
/// Each call advances the random stream, so a transform serves one thread at a time. Several may
/// share a database.
class YAWBOX_API PasteBoxes {
 public:
  /// Throws if there are no objects, a label is listed twice or a count is negative.
  PasteBoxes(std::shared_ptr<const ObjectDatabase> objects,
             const std::vector<PasteTarget>& num_samples, const PasteOptions& options = {});
  PasteBoxes(ObjectDatabase objects, const std::vector<PasteTarget>& num_samples,
             const PasteOptions& options = {})
      : PasteBoxes(std::make_shared<const ObjectDatabase>(std::move(objects)), num_samples,
                   options) {}

  Scene operator()(const Scene& scene, Workspace& workspace);
  Scene operator()(Scene&& scene, Workspace& workspace);
  template <class AnyScene>
  Scene operator()(AnyScene&& scene) {
    return (*this)(std::forward<AnyScene>(scene), *OptionalWorkspace());
  }

  const ObjectDatabase& objects() const { return *objects_; }
  /// The seed that was given, or that the system supplied.
  std::uint64_t seed() const { return seed_; }
  /// The objects that the last call added, in order.
  const std::vector<std::int32_t>& pasted() const { return pasted_; }

 private:
  struct Pool {
    PasteTarget target;
    std::vector<std::int32_t> objects;
  };

  /// Nothing if no object was accepted.
  std::optional<Scene> paste(const Scene& scene, Workspace& workspace);

  std::shared_ptr<const ObjectDatabase> objects_;
  std::vector<Pool> pools_;
  bool count_existing_;
  std::uint64_t seed_;
  std::uint64_t stream_;
  std::vector<std::int32_t> pasted_;
};

}  // namespace yawbox

#pragma once

// What the scene, the database and the transforms share.

#include <cstdint>
#include <string>
#include <vector>

#include "core/arguments.hpp"
#include "yawbox/scene.hpp"

namespace yawbox::detail {

/// A scene's members as columns, so that they can be copied or moved like any other.
struct SceneParts {
  template <class AnyScene>
  static auto& positions(AnyScene& scene) {
    return scene.positions_;
  }
  template <class AnyScene>
  static auto& boxes(AnyScene& scene) {
    return scene.boxes_;
  }
  template <class AnyScene>
  static auto& labels(AnyScene& scene) {
    return scene.labels_;
  }
  static Columns& point_columns(Scene& scene) { return scene.point_columns_; }
  static Columns& box_columns(Scene& scene) { return scene.box_columns_; }
};

/// "3 x float32", for messages.
std::string describe_row(const Column& column);

/// `the point column "ring"`, for a `kind` of "point" or "box".
std::string describe_column(const char* kind, const std::string& name);

/// Throws, listing the columns that there are, if there is none of that name.
const Column& column_named(const Arguments& check, const Columns& columns, const char* kind,
                           const std::string& name);

/// Throws unless `source` has each of `columns` in the same type and width. The two names stand for
/// their owners in the message.
void require_columns(const Arguments& check, const char* kind, const Columns& columns,
                     const char* owner, const Columns& source, const char* source_owner);

/// The given rows of every column.
Columns select_rows(const Columns& columns, View<const std::int32_t> rows);

/// Takes labels from one list of names to another. Without names on both sides they stay the same.
class LabelTranslation {
 public:
  LabelTranslation(const std::vector<std::string>& from, std::vector<std::string> to);

  std::int32_t operator()(std::int32_t label) const {
    return static_cast<std::size_t>(label) < labels_.size() ? labels_[label] : label;
  }
  Column operator()(Column labels) const;

  /// `to`, and then the names that it lacked.
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::vector<std::int32_t> labels_;
};

}  // namespace yawbox::detail

#pragma once

// The objects of a database as rows of a box table.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yawbox/io/box_table.hpp"
#include "yawbox/transforms.hpp"

namespace yawbox::tools {

/// Between the labels of a database and the texts of a table.
class ObjectLabels {
 public:
  explicit ObjectLabels(const Scene& objects);

  std::string name(std::int32_t label) const;
  /// Nothing if no object has such a label.
  std::optional<std::int32_t> find(std::string_view text);
  /// Whether no label is a number, so that what a table's number means is anyone's guess.
  bool are_words() const;
  /// For messages.
  std::string list() const;

 private:
  const Scene& objects_;
  io::Categories texts_ = io::Categories::for_labels();
  std::vector<std::int32_t> labels_;
};

/// Adds a row in that frame for each object of the last paste, and the column `pasted`.
void append_objects(const PasteBoxes& paste, const ObjectLabels& labels, const std::string& frame,
                    io::BoxTable& table);

}  // namespace yawbox::tools

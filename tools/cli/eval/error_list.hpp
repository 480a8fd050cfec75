#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yawbox/box.hpp"
#include "yawbox/io/file.hpp"
#include "yawbox/matches.hpp"

namespace yawbox::tools {

/// What the list says of a mistake's box. The texts must outlive the list's `add`.
struct ErrorBox {
  std::string_view frame;
  std::string_view label;
  double score;  ///< not used for a miss
  std::int64_t row;
  Box<double> box;
  std::string_view further{};
};

/// The misses and false alarms as a box table, starting with the frame that has the most.
class ErrorList {
 public:
  struct Columns {
    /// The name for the mistakes' `closest`.
    const char* closest;
    /// The name for the boxes' `further`, if they have one.
    const char* further = nullptr;
  };

  explicit ErrorList(const std::string& path) : output_(path) {}

  /// Gives the list a `results` column, which has this name in the rows of the next `add`.
  void name_set(const std::string& name) { set_ = name; }
  void add(const std::vector<Mistake>& mistakes, const Columns& columns,
           const std::function<ErrorBox(const Mistake&)>& describe);
  void commit() { output_.commit(); }

 private:
  void write_header(const Columns& columns);

  io::Output output_;
  std::optional<std::string> set_;
  bool has_header_ = false;
};

}  // namespace yawbox::tools

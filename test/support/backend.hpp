#pragma once

// Lets one test body run on both back ends. The body takes its views from the back end that it is
// given, and calls functions unqualified, so that the views' types choose the namespace.

#include <functional>
#include <memory>
#include <vector>

#include "support/table.hpp"
#include "yawbox/heads.hpp"
#include "yawbox/nms.hpp"
#include "yawbox/points.hpp"

namespace yawbox::test {

/// Outputs start as this, so that a cell left unwritten, or written needlessly, shows.
inline constexpr int poison = 77;

/// What a body wrote: every output, in the order in which it was asked for.
using Results = std::vector<std::vector<double>>;

template <template <class> class ViewType, class Self>
class Backend {
 public:
  template <class T>
  using ViewOf = ViewType<T>;

  /// Inputs are stored by rows or by columns, as the back end was told.
  template <class T>
  ViewOf<const T> input(const Table<T>& table) {
    return store(table.view(), false);
  }
  template <class T>
  ViewOf<const T> input(const std::vector<T>& list) {
    return store(View<const T>(list), false);
  }

  ViewOf<float> floats(std::int64_t rows, std::int64_t cols = 1) {
    return store(Table<float>(rows, cols, poison).view(), true);
  }
  ViewOf<std::int32_t> integers(std::int64_t rows) {
    return store(Table<std::int32_t>(rows, 1, poison).view(), true);
  }
  ViewOf<std::uint8_t> flags(std::int64_t rows, std::int64_t cols = 1) {
    return store(Table<std::uint8_t>(rows, cols, poison).view(), true);
  }

  auto detections(std::int64_t rows, std::int64_t cols) {
    return typename Self::DetectionViews{floats(rows, cols), floats(rows), integers(rows),
                                         integers(rows)};
  }

  Results results() const {
    Results all(outputs_.size());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = outputs_[i]();
    return all;
  }

 protected:
  explicit Backend(bool by_columns) : by_columns_(by_columns) {}

 private:
  template <class T>
  ViewOf<T> store(View<const T> values, bool is_output) {
    const auto array = std::make_shared<typename Self::template Array<T>>(
        by_columns_ ? values.transposed() : values);
    arrays_.push_back(array);
    if constexpr (std::is_arithmetic_v<T>) {
      if (is_output) {
        outputs_.emplace_back([array] {
          const std::vector<T> written = array->download();
          return std::vector<double>(written.begin(), written.end());
        });
      }
    }
    return by_columns_ ? array->view().transposed() : array->view();
  }

  bool by_columns_;
  std::vector<std::shared_ptr<void>> arrays_;
  std::vector<std::function<std::vector<double>()>> outputs_;
};

class Cpu : public Backend<View, Cpu> {
 public:
  template <class T>
  struct Array {
    explicit Array(View<const T> values) : table(values.rows(), values.cols()) {
      for (std::int64_t i = 0; i < values.size(); ++i)
        table.values[i] = values(i / table.cols, i % table.cols);
    }
    View<T> view() { return table; }
    std::vector<T> download() const { return table.values; }
    Table<T> table;
  };
  using NmsOptions = yawbox::NmsOptions;
  using PointsOptions = yawbox::PointsOptions;
  using AssignOptions = yawbox::AssignOptions;
  using DetectionViews = yawbox::DetectionViews;

  explicit Cpu(bool by_columns) : Backend(by_columns) {}

  /// The CPU returns a count; the GPU takes a view for it. `call` gets the arguments that differ.
  template <class Call>
  void counted(const Call& call) {
    integers(1).set(0, static_cast<std::int32_t>(call(workspace)));
  }

  Workspace workspace;
};

/// The options type `name` of the back end `on`.
#define YAWBOX_OPTIONS(on, name) typename std::decay_t<decltype(on)>::name

}  // namespace yawbox::test

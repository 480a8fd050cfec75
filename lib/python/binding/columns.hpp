#pragma once

// A long vector of small structs is one record with an array for each field.

#include "binding/arrays.hpp"
#include "binding/classes.hpp"

namespace yawbox::python {

/// The struct's fields must be numbers, vectors or boxes. As an argument, the first is needed, and
/// each other may be None for the struct's default.
#define YAWBOX_COLUMNS(Type, name, doc, ...) \
  YAWBOX_FIELDS(Type, name, Kind::columns, doc, __VA_ARGS__)

template <class Row, std::size_t index>
struct FieldColumn {
  using Item = std::decay_t<std::tuple_element_t<index, Tied<Row>>>;
  /// A flag as a mask has it, and a small integer as an index.
  using Widened = std::conditional_t<std::is_integral_v<Item>, std::int64_t, Item>;
  using Values = std::vector<std::conditional_t<std::is_same_v<Item, bool>, std::uint8_t, Widened>>;

  static void read(nb::handle columns, std::vector<Fields<Row>>& rows, Call& call) {
    const nb::handle column = PyTuple_GET_ITEM(columns.ptr(), index);
    if (index > 0 && column.is_none()) return;
    call.fields.push_back(field_path(Fields<Row>::info, index));
    const auto view = read_items(column, letter_of<ScalarIn<Item>>, width_of<Item>, call);
    if (index == 0) rows.resize(view.rows());
    require_list(view.rows(), 1, static_cast<std::int64_t>(rows.size()));
    call.fields.pop_back();
    for (std::int64_t row = 0; row < view.rows(); ++row) {
      std::get<index>(rows[row].tied()) = item_at<Item>(view, row);
    }
  }

  static nb::object gather(const std::vector<Row>& rows) {
    Values values;
    values.reserve(rows.size());
    for (const Row& row : rows) values.push_back(std::get<index>(Fields<Row>{row}.tied()));
    return to_python(std::move(values));
  }

  static std::string annotation(Flow flow) {
    return Convert<Values>::annotation(flow) + (index > 0 && flow == Flow::in ? " | None" : "");
  }
};

template <class Row, class Indices = std::make_index_sequence<field_count<Row>>>
struct ConvertColumns;

template <class Row, std::size_t... index>
struct ConvertColumns<Row, std::index_sequence<index...>> {
  static std::vector<Row> from(nb::handle value, Call& call) {
    const nb::object columns = values_of(Fields<Row>::info, value, sizeof...(index));
    std::vector<Fields<Row>> rows;
    (FieldColumn<Row, index>::read(columns, rows, call), ...);
    return {rows.begin(), rows.end()};
  }
  static nb::object to(const std::vector<Row>& rows) {
    return make_record(Fields<Row>::info, nb::make_tuple(FieldColumn<Row, index>::gather(rows)...));
  }
  static std::string annotation(Flow flow) {
    const nb::tuple defaults = nb::make_tuple(nb::handle(index == 0 ? Py_Ellipsis : Py_None)...);
    return describe_record(Fields<Row>::info, {FieldColumn<Row, index>::annotation...}, defaults,
                           flow);
  }
};

template <class Row>
struct ConvertVector<Row, std::enable_if_t<Fields<Row>::info.kind == Kind::columns>>
    : ConvertColumns<Row> {};

}  // namespace yawbox::python

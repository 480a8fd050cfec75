#include "yawbox/io/match_file.hpp"

#include <cmath>
#include <iterator>
#include <limits>

#include "evaluation/records.hpp"
#include "io/columns.hpp"
#include "yawbox/names.hpp"

namespace yawbox::io {
namespace {

// A row is a prediction or, if `is_gt` is 1, a box of the ground truth, which has only a label.
enum Field { is_gt, label, score, iou, gt, ignore_iou };
constexpr std::string_view column_names[] = {"is_gt", "label", "score", "iou", "gt", "ignore_iou"};
// Comments above the header hold what is true of the whole record.
constexpr std::string_view distance_lead = "# max_distance=";
constexpr std::string_view measure_lead = "# measure=";
constexpr std::string_view class_lead = "# class_name=";

template <class T>
void read_comments(detail::Cursor cursor, BoxMatches<T>& record) {
  for (; detail::starts_with(cursor.rest(), "#"); cursor.skip_line()) {
    const std::string_view line = cursor.rest_of_line();
    if (detail::starts_with(line, class_lead))
      record.class_names.emplace_back(line.substr(class_lead.size()));
    if (detail::starts_with(line, measure_lead))
      record.measure = find_named<Measure>(line.substr(measure_lead.size()));
    if (!detail::starts_with(line, distance_lead)) continue;
    record.max_distance = parse_number(line.substr(distance_lead.size()));
    if (!record.max_distance) cursor.fail("max_distance must be a number");
  }
}

std::int32_t whole_number(const detail::TableReader& reader, Field column) {
  using Limits = std::numeric_limits<std::int32_t>;
  const double value = reader.numbers()[column];
  if (!(value >= Limits::min() && value <= Limits::max() && value == std::floor(value))) {
    reader.fail(std::string(column_names[column]) + " is " + Digits(value).string() +
                ", but must be a 32-bit whole number");
  }
  return static_cast<std::int32_t>(value);
}

}  // namespace

template <class T>
void write_box_matches(const BoxMatches<T>& record, Output& output) {
  evaluation::check_record(record, "write_box_matches");
  if (record.max_distance)
    output.write(concat(distance_lead, Digits(*record.max_distance).view(), '\n'));
  if (record.measure.value_or(Measure::iou3d) != Measure::iou3d)
    output.write(concat(measure_lead, name_of(*record.measure), '\n'));
  for (const std::string& name : record.class_names) {
    if (name.find_first_of("\r\n") != std::string::npos)
      throw Error::misuse("write_box_matches", "a class name has a line break");
    output.write(concat(class_lead, name, '\n'));
  }
  CsvWriter csv(output);
  for (const std::string_view name : column_names) csv.text(name);
  csv.end_row();
  for (const std::int32_t gt_label : record.gt_labels) {
    csv.integer(1).integer(gt_label).integer(0).integer(-1).integer(-1).integer(-1).end_row();
  }
  // The reader parses doubles, and a float's own shortest digits might then be rounded twice.
  const auto wide = [](double value) { return value; };
  for (std::size_t i = 0; i < record.pred_scores.size(); ++i) {
    csv.integer(0).integer(record.pred_labels[i]).number(wide(record.pred_scores[i]));
    csv.number(wide(record.pred_iou[i])).integer(record.pred_gt[i]);
    csv.number(wide(record.pred_ignore_iou[i])).end_row();
  }
}

template <class T>
BoxMatches<T> parse_box_matches(std::string_view text, const std::string& name) {
  const detail::Names names(std::begin(column_names), std::end(column_names));
  const detail::TableHeader header = detail::find_named_header({text, name}, names, Reader());
  if (header.is_absent()) detail::fail_without_header(header.start, names);
  detail::TableReader reader(header, names, {});
  for (const std::string_view own : names) {
    if (!reader.has(own)) detail::fail_without_header(header.start, names);
  }
  BoxMatches<T> record;
  read_comments({text, name}, record);
  while (reader.next()) {
    if (whole_number(reader, is_gt) != 0) {
      record.gt_labels.push_back(whole_number(reader, label));
      continue;
    }
    record.pred_labels.push_back(whole_number(reader, label));
    record.pred_gt.push_back(whole_number(reader, gt));
    record.pred_scores.push_back(static_cast<T>(reader.numbers()[score]));
    record.pred_iou.push_back(static_cast<T>(reader.numbers()[iou]));
    record.pred_ignore_iou.push_back(static_cast<T>(reader.numbers()[ignore_iou]));
  }
  evaluation::check_record(record, name);
  return record;
}

template void write_box_matches(const BoxMatches<float>&, Output&);
template void write_box_matches(const BoxMatches<double>&, Output&);
template BoxMatches<float> parse_box_matches(std::string_view, const std::string&);
template BoxMatches<double> parse_box_matches(std::string_view, const std::string&);

}  // namespace yawbox::io

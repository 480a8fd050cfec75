#include "yawbox/io/box_fusion.hpp"

#include <algorithm>

#include "io/box_sets.hpp"
#include "io/columns.hpp"

namespace yawbox::io {
namespace {

/// The boxes of all files, one below the other.
struct Stack {
  void add(const detail::BoxSet& set, std::int32_t source) {
    const BoxFile& file = set.file;
    if (file.table.size() > 0 && !file.table.scores) {
      throw Error::bad_file(file.path, "has no scores, which fusion needs; name them with " +
                                           detail::mention_choice("score", "NAME"));
    }
    for (std::int32_t row = 0; row < file.table.size(); ++row) {
      if (scores.emplace_back((*file.table.scores)[row]) < 0)
        file.fail(row, "the score is negative, but fusion weighs by probabilities, not by logits");
      sources.push_back(source);
      rows.push_back(row);
    }
    values.insert(values.end(), file.table.values.begin(), file.table.values.end());
    labels.insert(labels.end(), set.labels.begin(), set.labels.end());
    frames.insert(frames.end(), set.frames.begin(), set.frames.end());
  }

  std::vector<double> values, scores;
  std::vector<std::int32_t> labels, frames, sources, rows;
};

/// Nothing unless each file with boxes has that column.
std::optional<TableColumn> common_column(const std::string& name, const detail::BoxSets& all,
                                         const std::vector<std::int32_t>& sources,
                                         const std::vector<std::int32_t>& rows) {
  std::vector<const TableColumn*> own;
  for (const detail::BoxSet& set : all.sets) {
    own.push_back(find_column(set.file.table.columns, name));
    if (own.back() == nullptr && set.file.table.size() > 0) return std::nullopt;
  }
  TableColumn column(name);
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const TableColumn& source = *own[sources[k]];
    source.is_spelled() ? column.push_back(source[rows[k]])
                        : column.push_back(source.text(rows[k]));
  }
  return column;
}

}  // namespace

BoxTable fuse_files(const std::vector<std::string>& paths, const FileFusionOptions& options) {
  if (paths.empty() || paths.size() > max_fusion_sources)
    throw Error(concat("fusion takes from 1 to ", max_fusion_sources, " files"));
  std::vector<double> weights = options.weights;
  if (weights.empty()) weights.assign(paths.size(), 1);
  if (weights.size() != paths.size())
    throw Error(concat(Error::mention("weights"), " must be as many as the files, ", paths.size()));
  if (std::any_of(weights.begin(), weights.end(), [](double own) { return own <= 0; }))
    throw Error(Error::mention("weights") + " must be above 0");
  const detail::BoxSets all(paths.front(), {paths.begin() + 1, paths.end()}, options.read,
                            detail::FrameOrder::of_rows, options.progress);
  all.reader.refuse_idle_option();
  Stack stack;
  for (std::size_t k = 0; k < paths.size(); ++k)
    stack.add(all.sets[k], static_cast<std::int32_t>(k));

  const auto size = static_cast<std::int64_t>(stack.rows.size());
  BoxTable table{std::vector<double>(7 * size), std::vector<double>(size), {}};
  std::vector<std::int32_t> best(size);
  Workspace workspace;
  best.resize(fuse_boxes(
      View<const double>(stack.values.data(), size, 7), stack.scores,
      {options.threshold, options.mode, stack.sources, weights, stack.labels, stack.frames},
      View<double>(table.values.data(), size, 7), *table.scores, best, workspace));
  table.values.resize(7 * best.size());
  table.scores->resize(best.size());

  std::vector<std::int32_t> sources, rows;
  for (const std::int32_t row : best) {
    sources.push_back(stack.sources[row]);
    rows.push_back(stack.rows[row]);
  }
  const BoxTable& model = all.sets[sources.empty() ? 0 : stack.sources.front()].file.table;
  table.is_in_time_order = model.is_in_time_order;
  for (const TableColumn& column : model.columns) {
    // A mixture of several trackers' ids would pass for tracks.
    if (paths.size() > 1 &&
        detail::ColumnName(column.name()).place_in(detail::usual_names("track")))
      continue;
    if (auto common = common_column(column.name(), all, sources, rows))
      table.columns.push_back(std::move(*common));
  }
  if (all.is_by_sequence && detail::drive_columns(table.columns, model.choices).empty()) {
    TableColumn& sequences = table.columns.emplace_back("sequence");
    for (const std::int32_t row : best)
      sequences.push_back(all.sequences.names()[all.frame_sequences[stack.frames[row]]]);
  }
  table.add_column({"best_input", sources});
  table.add_column({"index", rows});
  return table;
}

}  // namespace yawbox::io

#include "yawbox/io/kitti_evaluation.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "io/kitti.hpp"
#include "io/text.hpp"
#include "yawbox/error.hpp"

namespace yawbox::io {
namespace {

using Files = std::vector<FrameFile>;
using Objects = std::vector<KittiObject>;

/// The files of one folder, looked up in another.
struct Pairing {
  /// In the order of those that have one.
  std::vector<const FrameFile*> partners;
  Files unpaired;
};

Pairing pair_files(const Files& files, const Files& others) {
  Pairing pairing;
  for (std::size_t k = 0; k < files.size(); ++k) {
    // Usually the folders have the same names, and no search is needed.
    const bool is_alike = k < others.size() && others[k].frame == files[k].frame;
    if (const auto* const partner =
            is_alike ? &others[k] : find_kitti_file(others, files[k].frame)) {
      pairing.partners.push_back(partner);
    } else {
      pairing.unpaired.push_back(files[k]);
    }
  }
  return pairing;
}

Objects read_detections(detail::LabelReader& reader, const std::string& path,
                        const std::string& label_path, const Objects& labels) {
  Objects detections = reader.read_frame(path);
  // Such a line is a label that was copied along, and claims nothing.
  const auto is_region = [](const KittiObject& o) { return !o.score && o.is_dont_care(); };
  detections.erase(std::remove_if(detections.begin(), detections.end(), is_region),
                   detections.end());
  // Of the rest, all have a score or none has.
  if (detections.empty() || detections.front().score) return detections;

  std::error_code error;
  if (!std::filesystem::equivalent(path, label_path, error)) {
    const bool seems_swapped = !labels.empty() && labels.front().score;
    detail::fail_at(
        path, detections.front().line,
        std::string("has no score, which a result needs as its 16th field") +
            (seems_swapped ? "; the labels have one, so are the folders swapped?" : ""));
  }
  for (KittiObject& detection : detections) detection.score = 1;
  return detections;
}

void add_mistakes(const std::string& frame, const Objects& labels, const Objects& detections,
                  const KittiFolderOptions& options, MistakeList& list) {
  const KittiCalibration axes = KittiCalibration::axes_only();
  for (const auto [is_miss, row, closest] :
       kitti_mistakes(labels, detections, *options.mistakes_at, options.mistakes_difficulty)) {
    const KittiObject& own = (is_miss ? labels : detections)[row];
    auto label = std::find(list.labels.begin(), list.labels.end(), own.type);
    if (label == list.labels.end()) label = list.labels.insert(label, own.type);
    list.boxes.push_back({is_miss, 0, static_cast<std::int32_t>(list.frames.size()),
                          static_cast<std::int32_t>(label - list.labels.begin()),
                          static_cast<std::int32_t>(own.line - 1), closest, own.score.value_or(0),
                          to_lidar_box(own, axes)});
  }
  list.frames.push_back(frame);
}

KittiReport score_folder(const std::string& label_folder, const std::string& result_folder,
                         const KittiFolderOptions& options, std::int64_t resamples) {
  if (static_cast<std::size_t>(options.mistakes_difficulty) >= kitti_difficulties.size()) {
    throw Error(concat(Error::mention("mistakes_difficulty"), " must be 0, 1 or 2, but is ",
                       options.mistakes_difficulty));
  }
  Files labels = detail::require_label_files(label_folder);
  const Files results = list_kitti_files(result_folder);
  if (options.frames) labels = detail::listed_files(*options.frames, labels, label_folder);
  const auto count = static_cast<std::int64_t>(labels.size());
  const auto [partners, missing] = pair_files(labels, results);
  // To leave such a frame out would hide its misses.
  if (!missing.empty()) {
    throw Error::system(
        detail::path_for(missing.front().frame, results, result_folder),
        concat("is missing; there is no result file for ", missing.size(), " of the ", count,
               " frames. A frame without detections needs an empty file. To score only some "
               "frames, list them with ",
               Error::mention("frames")),
        ENOENT);
  }

  Reader reader(options.read);
  detail::LabelReader label_reader(reader);
  detail::LabelReader result_reader(reader);
  KittiEvaluator evaluator;
  MistakeList mistakes;
  mistakes.uncalibrated = true;
  for (std::int64_t i = 0; i < count; ++i) {
    const Objects objects = label_reader.read_frame(labels[i].path);
    const std::string& result = partners[i]->path;
    const Objects detections = read_detections(result_reader, result, labels[i].path, objects);
    evaluator.add_frame(objects, detections);
    if (options.mistakes_at) add_mistakes(labels[i].frame, objects, detections, options, mistakes);
    if (options.progress) options.progress(i + 1, count);
  }
  label_reader.finish(label_folder);
  result_reader.finish(result_folder);
  reader.refuse_idle_option(result_folder);

  KittiReport report = evaluator.report(resamples, options.seed);
  report.mistakes = std::move(mistakes);
  if (!options.frames && results.size() > labels.size()) {
    const Files spare = pair_files(results, labels).unpaired;
    report.notes.push_back("left out for want of a label file: " + std::to_string(spare.size()) +
                           " of the result files, starting with " + spare.front().path);
  }
  return report;
}

}  // namespace

KittiReport evaluate_kitti(const std::string& label_folder, const std::string& result_folder,
                           const KittiFolderOptions& options) {
  return score_folder(label_folder, result_folder, options, 0);
}

std::vector<KittiReport> evaluate_kitti_sets(const std::string& label_folder,
                                             const std::vector<std::string>& result_folders,
                                             const KittiFolderOptions& options) {
  const std::int64_t resamples = result_folders.size() > 1 ? options.resamples : 0;
  std::vector<KittiReport> reports;
  reports.reserve(result_folders.size());
  for (const std::string& folder : result_folders)
    reports.push_back(score_folder(label_folder, folder, options, resamples));
  return reports;
}

}  // namespace yawbox::io

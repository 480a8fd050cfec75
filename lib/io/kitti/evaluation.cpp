#include "yawbox/io/kitti_evaluation.hpp"

#include <algorithm>
#include <filesystem>
#include <unordered_set>

#include "io/text/lines.hpp"
#include "yawbox/error.hpp"

namespace yawbox::io {
namespace {

using Files = std::vector<KittiFile>;
using Objects = std::vector<KittiObject>;

/// Where a frame's file would lie among the others.
std::string path_for(const std::string& frame, const Files& others, const std::string& folder) {
  namespace fs = std::filesystem;
  return (others.empty() ? fs::path(folder) : fs::path(others.front().path).parent_path()) /
         (frame + ".txt");
}

Files listed_files(const std::vector<std::string>& frames, const Files& labels,
                   const std::string& folder) {
  Files listed;
  std::unordered_set<const KittiFile*> seen;
  for (const std::string& frame : frames) {
    const KittiFile* const file = find_kitti_file(labels, frame);
    if (file == nullptr) {
      throw Error(path_for(frame, labels, folder) + ": is missing, but the list of frames has " +
                  quote(frame));
    }
    if (seen.insert(file).second) listed.push_back(*file);
  }
  return listed;
}

/// Those of `files` whose frame the others lack.
Files unpaired(const Files& files, const Files& others) {
  Files left;
  for (const KittiFile& file : files) {
    if (find_kitti_file(others, file.frame) == nullptr) left.push_back(file);
  }
  return left;
}

Objects read_detections(const std::string& path, const std::string& label_path,
                        const Objects& labels) {
  Objects detections = read_kitti_labels(path);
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
        std::string("has 15 fields, but a result needs a 16th, the score") +
            (seems_swapped ? "; the labels have one, so are the folders swapped?" : ""));
  }
  for (KittiObject& detection : detections) detection.score = 1;
  return detections;
}

}  // namespace

KittiReport evaluate_kitti(const std::string& label_folder, const std::string& result_folder,
                           const KittiFolderOptions& options) {
  Files labels = list_kitti_files(label_folder);
  const Files results = list_kitti_files(result_folder);
  if (labels.empty()) {
    throw Error(label_folder + ": holds no KITTI label file named like 000008.txt");
  }
  if (options.frames) labels = listed_files(*options.frames, labels, label_folder);
  const auto count = static_cast<std::int64_t>(labels.size());
  // To leave such a frame out would hide its misses.
  if (const Files missing = unpaired(labels, results); !missing.empty()) {
    throw Error(path_for(missing.front().frame, results, result_folder) +
                ": is missing; there is no result file for " + std::to_string(missing.size()) +
                " of the " + std::to_string(count) +
                " frames. A frame without detections needs an empty file. To score only some "
                "frames, list them in a file and give it with --frames");
  }

  KittiEvaluator evaluator;
  for (std::int64_t i = 0; i < count; ++i) {
    const Objects objects = read_kitti_labels(labels[i].path);
    const std::string& result = find_kitti_file(results, labels[i].frame)->path;
    evaluator.add_frame(objects, read_detections(result, labels[i].path, objects));
    if (options.progress) options.progress(i + 1, count);
  }

  KittiReport report = evaluator.report();
  if (!options.frames && results.size() > labels.size()) {
    const Files spare = unpaired(results, labels);
    report.notes.push_back("left out for want of a label file: " + std::to_string(spare.size()) +
                           " of the result files, starting with " + spare.front().path);
  }
  return report;
}

}  // namespace yawbox::io

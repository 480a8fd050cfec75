#include <algorithm>
#include <filesystem>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "io/lines.hpp"
#include "yawbox/error.hpp"
#include "yawbox/io/kitti_evaluation.hpp"
#include "yawbox/io/kitti_frame.hpp"

namespace yawbox::io {
namespace {

using Objects = std::vector<KittiObject>;

/// What 8 and 000008 have in common.
std::string_view frame_key(std::string_view frame) {
  return frame.substr(std::min(frame.find_first_not_of('0'), frame.size()));
}

/// The files of a folder, by frame number.
class Folder {
 public:
  explicit Folder(std::string path) : path_(std::move(path)), files_(list_kitti_files(path_)) {
    by_frame_.reserve(files_.size());
    for (const KittiFile& file : files_) {
      const auto [entry, is_new] = by_frame_.emplace(frame_key(file.frame), &file);
      if (is_new) continue;
      throw Error(entry->second->path + " and " + file.path + " are the same frame; remove one");
    }
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  const std::string& path() const { return path_; }
  const std::vector<KittiFile>& files() const { return files_; }

  /// Null if there is none.
  const KittiFile* find(std::string_view frame) const {
    const auto entry = by_frame_.find(frame_key(frame));
    return entry == by_frame_.end() ? nullptr : entry->second;
  }

  std::string path_for(const std::string& frame) const {
    return std::filesystem::path(path_) / (frame + ".txt");
  }

 private:
  std::string path_;
  std::vector<KittiFile> files_;
  std::unordered_map<std::string_view, const KittiFile*> by_frame_;
};

/// The devkit wants results in a subfolder.
std::string locate_results(const std::string& folder) {
  const std::filesystem::path data = std::filesystem::path(folder) / "data";
  std::error_code error;
  const bool is_nested =
      std::filesystem::is_directory(data, error) && list_kitti_files(folder).empty();
  return is_nested ? data.string() : folder;
}

std::vector<const KittiFile*> choose_labels(const Folder& labels,
                                            const KittiFolderOptions& options) {
  if (labels.files().empty()) {
    throw Error(labels.path() + ": holds no KITTI label file named like 000008.txt");
  }
  std::vector<const KittiFile*> chosen;
  if (!options.frames) {
    for (const KittiFile& file : labels.files()) chosen.push_back(&file);
    return chosen;
  }
  std::unordered_set<const KittiFile*> seen;
  for (const std::string& frame : *options.frames) {
    const KittiFile* const file = frame.empty() ? nullptr : labels.find(frame);
    if (file == nullptr) {
      throw Error(labels.path_for(frame) + ": is missing, but the list of frames has " +
                  quote(frame));
    }
    if (seen.insert(file).second) chosen.push_back(file);
  }
  return chosen;
}

/// To leave such a frame out would hide its misses.
void require_results(const std::vector<const KittiFile*>& chosen, const Folder& results) {
  const auto is_missing = [&](const KittiFile* label) { return !results.find(label->frame); };
  const auto first = std::find_if(chosen.begin(), chosen.end(), is_missing);
  if (first == chosen.end()) return;
  throw Error(results.path_for((*first)->frame) + ": is missing; there is no result file for " +
              std::to_string(std::count_if(first, chosen.end(), is_missing)) + " of the " +
              std::to_string(chosen.size()) +
              " frames. A frame without detections needs an empty file. To score only some "
              "frames, list them in a file and give it with --frames");
}

Objects read_detections(const std::string& path, const Objects& labels, bool are_labels) {
  Objects detections = read_kitti_labels(path);
  // Such a line is a label that was copied along, and claims nothing.
  const auto is_region = [](const KittiObject& o) { return !o.score && o.is_dont_care(); };
  detections.erase(std::remove_if(detections.begin(), detections.end(), is_region),
                   detections.end());
  for (KittiObject& detection : detections) {
    if (detection.score) continue;
    if (!are_labels) {
      const bool seems_swapped = !labels.empty() && labels.front().score;
      detail::fail_at(
          path, detection.line,
          std::string("has 15 fields, but a result needs a 16th, the score") +
              (seems_swapped ? "; the labels have one, so are the folders swapped?" : ""));
    }
    detection.score = 1;
  }
  return detections;
}

}  // namespace

KittiReport evaluate_kitti(const std::string& label_folder, const std::string& result_folder,
                           const KittiFolderOptions& options) {
  const Folder labels(label_folder);
  const Folder results(locate_results(result_folder));
  const std::vector<const KittiFile*> chosen = choose_labels(labels, options);
  require_results(chosen, results);
  std::error_code error;
  const bool is_self_test = std::filesystem::equivalent(labels.path(), results.path(), error);

  KittiEvaluator evaluator;
  const auto count = static_cast<std::int64_t>(chosen.size());
  for (std::int64_t i = 0; i < count; ++i) {
    const Objects objects = read_kitti_labels(chosen[i]->path);
    const std::string& result = results.find(chosen[i]->frame)->path;
    evaluator.add_frame(objects, read_detections(result, objects, is_self_test));
    if (options.progress) options.progress(i + 1, count);
  }

  KittiReport report = evaluator.report();
  if (!options.frames && results.files().size() > chosen.size()) {
    const auto spare = std::find_if(results.files().begin(), results.files().end(),
                                    [&](const KittiFile& f) { return !labels.find(f.frame); });
    report.notes.push_back("left out for want of a label file: " +
                           std::to_string(results.files().size() - chosen.size()) +
                           " of the result files, starting with " + spare->path);
  }
  return report;
}

std::vector<std::string> read_kitti_split(const std::string& path) {
  std::vector<std::string> frames = parse_kitti_split(read_file(path), path);
  if (frames.empty()) throw Error(path + ": lists no frame");
  return frames;
}

}  // namespace yawbox::io

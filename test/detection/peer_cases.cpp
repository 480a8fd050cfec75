#include "peer_cases.hpp"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <regex>
#include <sstream>
#include <stdexcept>

#include "margin_nms.hpp"

namespace yawbox::test {
namespace {

using std::int32_t;
using std::int64_t;
using Words = std::vector<std::string>;

void require(bool holds, const std::string& problem) {
  if (!holds) throw std::runtime_error(problem);
}

/// Without comments and empty lines.
std::vector<Words> read_lines(const std::string& path) {
  std::ifstream file(path);
  require(file.good(), "cannot read " + path);
  std::vector<Words> lines;
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line.substr(0, line.find('#')));
    const Words all(std::istream_iterator<std::string>(words), {});
    if (!all.empty()) lines.push_back(all);
  }
  return lines;
}

template <class T>
std::vector<T> numbers_of(const Words& words) {
  std::vector<T> numbers;
  for (const std::string& word : words) numbers.push_back(static_cast<T>(std::stod(word)));
  return numbers;
}

/// The settings of one task. Reading one removes it, so those that are left are unknown.
struct Keys {
  bool has(const std::string& key) const { return values.count(key) != 0; }

  template <class T>
  std::vector<T> list(const std::string& key) {
    return has(key) ? numbers_of<T>(values.extract(key).mapped()) : std::vector<T>();
  }
  template <class T, std::size_t count>
  std::array<T, count> array(const std::string& key) {
    const std::vector<T> given = list<T>(key);
    require(given.size() == count, key + " needs " + std::to_string(count) + " values");
    std::array<T, count> result{};
    std::copy(given.begin(), given.end(), result.begin());
    return result;
  }
  template <class T>
  T one(const std::string& key) {
    return array<T, 1>(key)[0];
  }
  bool flag(const std::string& key) { return has(key) && one<int>(key) != 0; }

  /// The place of the key's value among `names`.
  template <class T>
  T choice(const std::string& key, const Words& names) {
    require(has(key), key + " is missing");
    const auto found = std::find(names.begin(), names.end(), values.extract(key).mapped().at(0));
    require(found != names.end(), key + " has an unknown value");
    return static_cast<T>(found - names.begin());
  }

  std::map<std::string, Words> values;
};

Selection selection_from(Keys& keys) {
  return {keys.list<float>("score_thresholds"),
          keys.one<int64_t>("pre_max"),
          keys.choice<NmsMode>("nms_mode", {"aabb", "bev", "iou3d", "circle"}),
          keys.one<float>("nms_threshold"),
          keys.flag("nms_per_class"),
          keys.one<int64_t>("post_max"),
          keys.list<float>("peer_nms_thresholds")};
}

void read_head(Keys& keys, AnchorHead& head) {
  head.grid = {keys.array<double, 6>("point_cloud_range"),
               keys.array<int32_t, 2>("feature_map_size"),
               keys.choice<AnchorSpacing>("spacing", {"ends_aligned", "cell_centred"})};
  const std::vector<double> c = keys.list<double>("classes");
  for (std::size_t i = 0; i < c.size(); i += 4)
    head.classes.push_back({{c.at(i), c.at(i + 1), c.at(i + 2)}, c.at(i + 3)});
  head.rotations = keys.list<double>("rotations");
  head.direction_offset = keys.one<float>("direction_offset");
  head.angle_by_sincos = keys.flag("peer_angle_by_sincos");
  // The cases count the residuals beyond seven.
  head.extra_columns = keys.one<int32_t>("extra_columns") - (head.angle_by_sincos ? 1 : 0);
  head.every_class = keys.flag("peer_every_class_of_an_anchor");
  Selection& selection = head.selection = selection_from(keys);
  if (keys.flag("peer_caps_and_nms_per_class")) {
    selection.class_pre_max = {selection.pre_max};
    selection.class_post_max = {selection.post_max};
    selection.pre_max = no_cap;
    selection.post_max *= static_cast<int64_t>(head.classes.size());
  }
}

void read_head(Keys& keys, HeatmapHead& head) {
  head = {keys.array<int32_t, 2>("feature_map_size"),
          keys.array<float, 2>("cell_size"),
          keys.array<float, 2>("origin"),
          keys.choice<RotationOrder>("rotation_order", {"sin_cos", "cos_sin"}),
          keys.flag("legacy_axes"),
          keys.flag("best_class_only"),
          {},
          selection_from(keys)};
  // No key says so, but the peers that pick among all classes do that before anything else.
  head.range_after_pre_max = !head.best_class_only;
  head.extra_columns = keys.one<int32_t>("extra_columns");
  head.iou_rectifiers = keys.list<float>("peer_iou_rectifier");
  if (keys.has("centre_range")) head.centre_range = keys.array<float, 6>("centre_range");
}

/// Holds the .npy files of a case.
class Tensors {
 public:
  explicit Tensors(bool is_planar) : is_planar_(is_planar) {}

  /// Absent if there is no such file.
  Tensor read(const std::string& path) {
    if (!std::filesystem::exists(path)) return {};
    std::ifstream file(path, std::ios::binary);
    std::string header;
    std::getline(file.ignore(10), header);  // after the magic, the version and the length
    const std::regex form(
        R"('<f([24])', 'fortran_order': False, 'shape': \((\d+), (\d+), (\d+)\))");
    std::smatch match;
    require(std::regex_search(header, match, form), path + " has an unknown header");
    const std::vector<int64_t> n = numbers_of<int64_t>({match.begin() + 1, match.end()});
    const int64_t size = n[0];
    const int64_t channels = is_planar_ ? n[1] : n[3];
    const int64_t cells = n[1] * n[2] * n[3] / channels;
    std::vector<char>& bytes = memory_.emplace_back(size * cells * channels);
    require(file.read(bytes.data(), size * cells * channels).good(), path + " is cut short");
    const int64_t row_stride = is_planar_ ? size : channels * size;
    const int64_t col_stride = is_planar_ ? cells * size : size;
    if (size == 2) return View<const Half>(bytes.data(), cells, channels, row_stride, col_stride);
    return View<const float>(bytes.data(), cells, channels, row_stride, col_stride);
  }

 private:
  bool is_planar_;
  std::deque<std::vector<char>> memory_;
};

// Both also give the head as many classes as its logits have.

AnchorTensors read_tensors(Tensors& files, const std::string& stem, AnchorHead& head) {
  const Tensor logits = files.read(stem + "class_logits.npy");
  head.class_names.resize(logits.cols() / head.classes.size() / head.rotations.size());
  return {logits, files.read(stem + "residuals.npy"), files.read(stem + "direction_logits.npy")};
}

HeatmapTensors read_tensors(Tensors& files, const std::string& stem, HeatmapHead& head) {
  const Tensor logits = files.read(stem + "class_logits.npy");
  head.class_names.resize(logits.cols());
  const Tensor all = files.read(stem + "regression.npy");
  require(all.cols() >= 8, stem + "regression.npy needs 8 channels");
  return {logits,
          all.middle_cols(0, 2),
          all.middle_cols(2, 1),
          all.middle_cols(3, 3),
          all.middle_cols(6, 2),
          all.middle_cols(8, all.cols() - 8),
          files.read(stem + "iou.npy")};
}

template <class Model, class List>
Found detect_all(const Model& model, const List& tensors, Workspace& workspace) {
  const ModelSizes sizes = sizes_of(model);
  Found found(sizes.max_detections, sizes.box_columns);
  found.keep_first(decode_model(model, tensors, found.views(), workspace));
  return found;
}

}  // namespace

PeerSettings read_peer_settings(const std::string& path) {
  PeerSettings settings;
  Keys common;
  std::vector<Keys> tasks;
  for (const Words& line : read_lines(path)) {
    if (line[0] == "task") {
      settings.tasks.push_back(line.at(1));
      tasks.push_back(common);
    } else {
      (tasks.empty() ? common : tasks.back()).values[line[0]] = {line.begin() + 1, line.end()};
    }
  }
  require(!tasks.empty(), path + " has no task");
  if (common.choice<bool>("head", {"anchor", "heatmap"})) settings.model = HeatmapModel();
  for (Keys& keys : tasks) {
    keys.values.erase("head");
    settings.is_planar = keys.choice<bool>("layout", {"channel_last", "planar"});
    settings.first_labels.push_back(keys.one<int32_t>("first_label"));
    std::visit([&](auto& model) { read_head(keys, model.emplace_back()); }, settings.model);
    if (!keys.values.empty())
      throw std::runtime_error(path + " has the unknown setting " + keys.values.begin()->first);
  }
  return settings;
}

Found decode_peer_case(const std::string& folder, Workspace& workspace,
                       std::optional<double> margin) {
  PeerSettings settings = read_peer_settings(folder + "/settings.txt");
  const auto decode = [&](auto& model) {
    Tensors files(settings.is_planar);
    std::vector<decltype(read_tensors(files, "", model[0]))> tensors;
    int64_t labels = 0;
    for (std::size_t i = 0; i < model.size(); ++i) {
      require(settings.first_labels[i] == labels, "a first_label does not follow the task before");
      tensors.push_back(read_tensors(files, folder + '/' + settings.tasks[i] + '_', model[i]));
      labels += static_cast<int64_t>(model[i].class_names.size());
    }
    if (!margin) return detect_all(model, tensors, workspace);
    Found all(0, sizes_of(model).box_columns);
    for (std::size_t i = 0; i < model.size(); ++i) {
      auto open = model[i];
      open.selection.class_nms_thresholds.clear();
      open.selection.class_post_max.clear();
      open.selection.nms_threshold = 1;
      open.selection.post_max = no_cap;
      const Found candidates = detect_all(std::vector{open}, tensors[i], workspace);
      all.append(suppress_with_margin(candidates, model[i].selection, *margin),
                 settings.first_labels[i]);
    }
    return all;
  };
  return std::visit(decode, settings.model);
}

std::vector<std::vector<double>> read_peer_detections(const std::string& folder) {
  std::vector<std::vector<double>> rows;
  for (const Words& line : read_lines(folder + "/expected.txt"))
    rows.push_back(numbers_of<double>(line));
  return rows;
}

}  // namespace yawbox::test

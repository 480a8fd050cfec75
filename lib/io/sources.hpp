#pragma once

// What the readers of the formats offer each other.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/text.hpp"
#include "yawbox/io/frames.hpp"
#include "yawbox/io/reader.hpp"

namespace yawbox::io::detail {

bool is_folder(const std::string& path);

/// Asks for huge pages, if the memory is large. Paging in small ones takes longer than a read.
void prefer_huge_pages(void* memory, std::size_t bytes);

/// For a string or a vector that is about to be filled.
template <class Storage>
void reserve_pages(Storage& storage, std::size_t count) {
  storage.reserve(count);
  prefer_huge_pages(storage.data(), count * sizeof *storage.data());
}

/// Throws, with a way to convert it, for a file that starts as one of a format that is not read.
void refuse_foreign_format(std::string_view bytes, const std::string& path);

/// Throws for a bag or a packet capture under any name, and for a folder that holds one.
void refuse_recording(const std::string& path);
/// `read_file` for points or boxes. A recording is refused before it is read, if it is no pipe.
std::string read_data_file(const std::string& path);
/// `read_file` and `read_data_file` into floats, which a scan can then keep without a copy.
std::string_view read_as_floats(const std::string& path, std::vector<float>& storage);
std::string_view read_data_file(const std::string& path, std::vector<float>& storage);

/// `read_scan`, whose messages call the width by the name of the caller's `option`.
Scan read_scan(const std::string& path, std::optional<int> width, const char* option);

/// `list_kitti_files` without the notes and poses among numbered frames. Throws if there are none.
std::vector<FrameFile> require_label_files(const std::string& folder);
/// Those of the files that are among `frames`, each once. Throws for a frame without one.
std::vector<FrameFile> listed_files(const std::vector<std::string>& frames,
                                    const std::vector<FrameFile>& files, const std::string& folder);
/// Where a frame's file would lie among the others.
std::string path_for(const std::string& frame, const std::vector<FrameFile>& others,
                     const std::string& folder);

inline double radians_of(double degrees) { return degrees / 180 * pi; }

/// A box that leans further, in radians, is not an upright box on a slope or from a tilted sensor.
inline constexpr double most_tilt = 0.35;
/// Why a box with that lean is refused.
std::string tilt_problem(double tilt);

/// The headings of a file or a folder that does not state their unit.
class Headings {
 public:
  explicit Headings(Reader& reader) : reader_(reader) {}

  /// In radians. Throws if the options state no unit, and it is too large for radians.
  double take(double heading, const std::string& path, std::int64_t line);
  /// Throws if degrees were stated, but fit only some of the files.
  void finish(const std::string& path);

 private:
  Reader& reader_;
  double largest_ = 0;
};

/// A table with a header, or `x y z dx dy dz yaw class [score]` without one.
BoxFile parse_box_rows(std::string_view text, const std::string& name, Reader& reader,
                       Headings& headings, const ProgressCallback& progress = {});
/// Throws for an empty frame.
void check_frames(const TableColumn& frames, const std::string& name, const RowLines& lines);
bool has_box_header(std::string_view text, const std::string& name, const Reader& reader);

/// Gathers the boxes of one file or of a folder's files, which are all of one kind. What a file
/// leaves in doubt, such as the unit of its angles, is judged on all of them.
class BoxSource {
 public:
  virtual ~BoxSource() = default;
  /// Returns the number of boxes so far.
  virtual std::int64_t add(const FrameFile& file, std::string_view text) = 0;
  /// `path` stands for the whole in messages.
  virtual BoxFile finish(const std::string& path) = 0;
};

std::unique_ptr<BoxSource> kitti_source(Reader& reader);
std::unique_ptr<BoxSource> json_source(Reader& reader);

/// `files` are those of `folder`, or some of them. Without a `source`, their content chooses one.
BoxFile read_box_folder(const std::string& folder, const std::vector<FrameFile>& files,
                        Reader& reader, const ProgressCallback& progress = {},
                        std::unique_ptr<BoxSource> source = {});

/// Whether a JSON text starts with either of the two keys of a nuScenes result file.
bool holds_nuscenes_results(std::string_view text);
/// Lists the samples of such a file, and returns its `meta`.
std::string read_nuscenes_outline(const std::string& path, std::vector<std::string>& samples);
/// Whether a folder has sample_annotation.json.
bool holds_nuscenes_tables(const std::string& folder);
/// All annotations, with the columns of `parse_nuscenes_boxes` and `add_nuscenes_times`.
BoxTable read_nuscenes_boxes(const std::string& folder, const ProgressCallback& progress);
/// Adds each sample's `scene` and `timestamp_us` from a folder of tables.
void add_nuscenes_times(BoxTable& results, const std::string& folder);
/// Whether a file's bytes start with a whole object that has a box.
bool holds_waymo_objects(std::string_view bytes);

/// Renames the axes of a table that is in a camera's, as those of KITTI labels are. Throws for one
/// that looks so unless the options say.
void take_camera_axes(BoxTable& table, const std::string& path, Reader& reader);
/// Finds `uncalibrated` from the table's `axes_column`, and applies any calibration.
void restore_axes(BoxFile& file, const std::string& path, Reader& reader);

}  // namespace yawbox::io::detail

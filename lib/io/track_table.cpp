#include "yawbox/io/track_table.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <utility>

#include "io/timeline.hpp"
#include "yawbox/io/footprint.hpp"
#include "yawbox/names.hpp"
#include "yawbox/offline_tracker.hpp"

namespace yawbox::io {
namespace {

using Frames = std::vector<TimedFrame>;
using std::int64_t;

/// Times or poses in another unit would silently give every box a track of its own.
void refuse_other_units(const Frames& frames, const TrackTableOptions& options,
                        const std::string& path) {
  std::vector<double> periods;
  std::vector<double> speeds;
  for (std::size_t k = 1; k < frames.size(); ++k) {
    const double period = frames[k].time - frames[k - 1].time;
    if (frames[k].drive != frames[k - 1].drive || period == 0) continue;
    periods.push_back(period);
    if (!frames[k].pose) continue;
    const Vector3<double> way = frames[k - 1].pose->inverse() * frames[k].pose->translation();
    if (way.x != 0 || way.y != 0) speeds.push_back(std::hypot(way.x, way.y) / period);
  }
  if (const double period = detail::median_of(periods); period > options.tracker.memory) {
    throw Error::bad_file(
        path, concat("its frames are ", Digits(static_cast<float>(period)).view(),
                     " s apart, which no track outlasts; times are in seconds unless the header "
                     "says otherwise, as in \"time (ms)\", and ",
                     Error::mention("rate"), " says how many frame numbers pass in one"));
  }
  constexpr double highest_rate = 5000;  // Hz; days, as in a spreadsheet, give 86400 and more
  if (!options.rate && periods.size() > 2 &&
      std::accumulate(periods.begin(), periods.end(), 0.0) * highest_rate <
          static_cast<double>(periods.size()))
    throw Error::bad_file(path, concat("has over ", std::llround(highest_rate),
                                       " frames a second; times must be in s, ms, us or ns"));
  constexpr double fastest = 200;  // m/s, twice that of a high-speed train
  if (const double speed = detail::median_of(speeds); speed > fastest) {
    throw Error::bad_file(
        options.poses->name,
        concat("moves the sensor at ", std::llround(std::min(speed, 1e15)),
               " m/s; poses must be in metres, and the frames' times in seconds"));
  }
}

/// Room for every box of the fullest frame, and for the tracks that have lost theirs.
int64_t capacity_for(const Frames& frames, int64_t least, const std::string& path) {
  constexpr int64_t tracks_per_box = 8;
  int64_t most = 0;
  for (const TimedFrame& frame : frames)
    most = std::max(most, static_cast<int64_t>(frame.rows.size()));
  if (most > max_tracks)
    throw Error::bad_file(path,
                          concat("a frame has more than the limit of ", max_tracks, " boxes"));
  return std::max(least, std::min(tracks_per_box * most, max_tracks));
}

/// `detect` measured each `range` from the true sensor, so it shows if another is given.
bool fits_sensor(const BoxTable& table, const Vector2<double>& sensor) {
  constexpr double harmless_shift = 1;  // metres
  const TableColumn* const ranges = find_column(table.columns, "range");
  if (ranges == nullptr) return true;
  int64_t misfits = 0;
  for (int64_t row = 0; row < table.size(); ++row) {
    const Box<double> box = box_at(table.boxes(), row);
    const double error = std::hypot(box.x - sensor.x, box.y - sensor.y) - ranges->number(row);
    if (std::abs(error) > std::hypot(box.dx, box.dy) / 2 + harmless_shift) ++misfits;
  }
  return 4 * misfits <= table.size();  // even a wrong sensor suits the boxes that lie abeam
}

/// Hands a tracker the rows of one frame after another.
class Feeder {
 public:
  Feeder(const BoxFile& file, const Vector2<double>& sensor) : file_(file), sensor_(sensor) {
    const BoxTable& table = file.table;
    if (find_column(table.columns, "visibility") != nullptr)
      seen_ = find_column(table.columns, "seen");
    // A bad cell is found before any row is handed over.
    for (int64_t row = 0; seen_ != nullptr && row < table.size(); ++row) faces_at(row);
    all_labels_ = table.labels() != nullptr ? classes_.ids(*table.labels())
                                            : std::vector(table.size(), classes_.id("object"));
  }

  bool has_fits() const { return seen_ != nullptr; }
  const std::vector<std::string>& label_names() const { return classes_.names(); }

  void feed(const TimedFrame& frame, Tracker& tracker) {
    const TrackerFrame<double> input = gather(frame);
    seen_ != nullptr ? tracker.update(fits_, input) : tracker.update(boxes_, input);
  }
  void feed(const TimedFrame& frame, OfflineTracker& tracker) {
    const TrackerFrame<double> input = gather(frame);
    tracker.add(boxes_, input);
  }

 private:
  TrackerFrame<double> gather(const TimedFrame& frame) {
    const BoxTable& table = file_.table;
    boxes_.clear();
    fits_.clear();
    scores_.clear();
    labels_.clear();
    for (const std::int32_t row : frame.rows) {
      seen_ != nullptr ? fits_.push_back(fit_at(row))
                       : boxes_.push_back(box_at(table.boxes(), row));
      if (table.scores) scores_.push_back((*table.scores)[row]);
      labels_.push_back(all_labels_[row]);
    }
    TrackerFrame<double> input{frame.time, frame.pose, {}, labels_};
    if (table.scores) input.scores = scores_;
    return input;
  }

  Faces faces_at(int64_t row) const {
    const std::string seen = seen_->text(row);
    if (const std::optional<Faces> faces = faces_named(seen)) return *faces;
    file_.fail(row, concat("seen is ", quote(seen),
                           ", but must name faces, as \"rear+left\" and \"none\" do"));
  }

  Observation<double> fit_at(int64_t row) const {
    Observation<double> fit{};
    fit.box = fit.body = box_at(file_.table.boxes(), row);
    fit.sensor = sensor_;
    fit.seen = faces_at(row);
    return fit;
  }

  const BoxFile& file_;
  Vector2<double> sensor_;
  /// What `detect` saw of each cluster; null for a detector's boxes.
  const TableColumn* seen_ = nullptr;
  Categories classes_ = Categories::for_labels();
  std::vector<std::int32_t> all_labels_;

  std::vector<Box<double>> boxes_;
  std::vector<Observation<double>> fits_;
  std::vector<double> scores_;
  std::vector<std::int32_t> labels_;
};

/// To four decimals, beyond which an estimate's digits mean nothing; and never to -0.
double rounded(double value) {
  constexpr double steps = 1e4;
  return std::isfinite(value * steps) ? std::rint(value * steps) / steps + 0.0 : value;
}

/// The result, as it grows.
class TrackRows {
 public:
  explicit TrackRows(bool has_clock) : has_clock_(has_clock) { table_.scores.emplace(); }

  int64_t size() const { return table_.size(); }

  void add(const TimedFrame& frame, const TrackedObject& object, const std::string& label,
           std::int32_t index) {
    for (int col = 0; col < 7; ++col) table_.values.push_back(rounded(row_of(object.box)(0, col)));
    table_.scores->push_back(rounded(object.confidence));
    frames_.push_back(frame.name);
    drives_.push_back(frame.drive);
    labels_.push_back(label);
    ids_.push_back(object.id);
    vx_.push_back(has_clock_ ? rounded(object.velocity.x) : NAN);
    vy_.push_back(has_clock_ ? rounded(object.velocity.y) : NAN);
    ages_.push_back(has_clock_ ? rounded(object.age) : NAN);
    rows_.push_back(index);
    motions_.push_back(name_of(object.motion));
  }

  /// `axes` is the input's column of that name, if it has one.
  BoxTable finish(bool has_drives, const TableColumn* axes) {
    TableColumns& columns = table_.columns;
    columns.push_back(std::move(frames_));
    columns.push_back(std::move(labels_));
    columns.emplace_back("track", ids_);
    columns.emplace_back("vx", vx_);
    columns.emplace_back("vy", vy_);
    columns.emplace_back("age", ages_);
    columns.emplace_back("index", rows_);
    columns.push_back(std::move(motions_));
    if (has_drives) columns.push_back(std::move(drives_));
    if (axes != nullptr) columns.push_back(axes->select(std::vector<std::int32_t>(table_.size())));
    return std::move(table_);
  }

 private:
  bool has_clock_;
  BoxTable table_;
  TableColumn frames_{"frame"};
  TableColumn drives_{"sequence"};
  TableColumn labels_{"label"};
  TableColumn motions_{"motion"};
  std::vector<int64_t> ids_;
  std::vector<double> vx_;
  std::vector<double> vy_;
  std::vector<double> ages_;
  std::vector<std::int32_t> rows_;
};

bool has_drives(const Frames& frames) {
  return !frames.empty() && frames.front().drive != frames.back().drive;
}

bool ends_drive(const Frames& frames, std::size_t k) {
  return k + 1 == frames.size() || frames[k + 1].drive != frames[k].drive;
}

/// Throws for other units, and tells of the doubts.
void check(detail::Timeline& timeline, const TrackTableOptions& options, const std::string& path) {
  refuse_other_units(timeline.frames, options, path);
  if (!timeline.has_clock)
    timeline.doubts.push_back(detail::no_clock(path, ", so vx, vy and age are empty"));
  for (const Error& doubt : timeline.doubts) {
    if (options.on_doubt) options.on_doubt(doubt);
  }
}

}  // namespace

BoxTable track_table(const BoxFile& boxes, const TrackTableOptions& options) {
  const BoxTable& table = boxes.table;
  if (options.poses && boxes.uncalibrated && table.size() > 0)
    throw Error(concat(boxes.path, " is in the camera's frame, and its boxes need ",
                       Error::mention("calibration"), " beside poses"));
  detail::Timeline timeline = detail::timeline_of(
      table, boxes.path, boxes.parts, options.poses ? &*options.poses : nullptr, options.rate);
  auto& [frames, has_clock, doubts] = timeline;
  TrackerOptions tracking = options.tracker;
  tracking.capacity = capacity_for(frames, tracking.capacity, boxes.path);
  Feeder feeder(boxes, options.sensor);
  if (feeder.has_fits() && options.offline) {
    throw Error::bad_file(boxes.path,
                          concat("holds fits of clusters, but ", Error::mention("offline"),
                                 " needs a detector's boxes, which are of whole objects"));
  }
  if (feeder.has_fits() && !fits_sensor(table, options.sensor)) {
    doubts.push_back(Error::bad_file(
        boxes.path, concat("its ranges show that the boxes were seen from elsewhere; give ",
                           Error::mention("sensor"), ", or boxes in the sensor's own frame")));
  }
  check(timeline, options, boxes.path);

  constexpr int64_t rows_per_part = 4096;  // few enough to stay in the cache
  const TableColumn* const axes = find_column(table.columns, axes_column);
  TrackRows rows(has_clock);
  const bool names_drives = has_drives(frames);
  const auto add_rows = [&](const TimedFrame& frame, const std::vector<TrackedObject>& tracks) {
    const Pose to_frame = frame.pose.value_or(Pose()).inverse();
    for (TrackedObject object : tracks) {
      if (frame.pose) static_cast<Track&>(object) = transform_track(object, to_frame);
      rows.add(frame, object, feeder.label_names()[object.label],
               object.is_seen ? frame.rows[object.row] : -1);
    }
    if (options.on_rows && rows.size() >= rows_per_part)
      options.on_rows(
          std::exchange(rows, TrackRows(timeline.has_clock)).finish(names_drives, axes));
  };
  if (options.offline) {
    OfflineTracker tracker(tracking);
    for (std::size_t k = 0, done = 0; k < frames.size(); ++k) {
      feeder.feed(frames[k], tracker);
      if (!ends_drive(frames, k)) continue;
      for (const std::vector<TrackedObject>& tracks : tracker.finish())
        add_rows(frames[done++], tracks);
    }
  } else {
    Tracker tracker(tracking);
    for (std::size_t k = 0; k < frames.size(); ++k) {
      feeder.feed(frames[k], tracker);
      add_rows(frames[k], tracker.tracks());
      if (ends_drive(frames, k)) tracker.reset();
    }
  }
  return rows.finish(names_drives, axes);
}

std::vector<FrameFile> list_drive(const std::string& folder, const std::string& poses,
                                  const std::function<void(const Error& doubt)>& on_doubt) {
  const std::vector<FrameFile> all = list_scan_files(folder);
  const auto is_numbered = [](const FrameFile& file) {
    return file.frame.find_first_of("0123456789") != std::string::npos;
  };
  const bool has_numbers = std::any_of(all.begin(), all.end(), is_numbered);
  std::vector<FrameFile> files;
  for (const FrameFile& file : all) {
    std::error_code error;
    if (all.size() > 1 && std::filesystem::equivalent(file.path, poses, error)) continue;
    if (is_numbered(file) || !has_numbers) {
      files.push_back(file);
    } else if (on_doubt) {
      on_doubt(Error::bad_file(file.path, "is left out, as it has no number like the other scans"));
    }
  }
  if (files.empty()) throw Error::bad_file(folder, "holds no scan beside the poses");
  return files;
}

ScanTimeline::ScanTimeline(const std::vector<FrameFile>& files, const std::string& folder,
                           const TrackTableOptions& options) {
  BoxTable table;
  table.is_in_time_order = false;
  TableColumn& names = table.columns.emplace_back("frame");
  for (const FrameFile& file : files) names.push_back(file.frame);
  table.values.resize(7 * files.size());
  detail::Timeline timeline = detail::timeline_of(
      table, folder, {}, options.poses ? &*options.poses : nullptr, options.rate);
  check(timeline, options, folder);
  has_clock_ = timeline.has_clock;
  std::copy_if(timeline.frames.begin(), timeline.frames.end(), std::back_inserter(frames_),
               [](const TimedFrame& frame) { return !frame.rows.empty(); });
}

BoxTable ScanTimeline::table_of(const TimedFrame& frame, const std::vector<ScanTrack>& tracks,
                                Workspace& workspace) const {
  return scan_track_table(frame, tracks, has_clock_, has_drives(frames_), workspace);
}

BoxTable scan_track_table(const TimedFrame& frame, const std::vector<ScanTrack>& tracks,
                          bool has_clock, bool names_drive, Workspace& workspace) {
  TrackRows rows(has_clock);
  for (const ScanTrack& track : tracks) rows.add(frame, track, "object", track.row);
  BoxTable table = rows.finish(names_drive, nullptr);
  const auto add = [&](const char* name, bool is_known, const auto& value_of) {
    std::vector<double> values(tracks.size());
    for (std::size_t k = 0; k < tracks.size(); ++k)
      values[k] = is_known ? rounded(value_of(tracks[k])) : NAN;
    table.columns.emplace_back(name, values);
  };
  add("var_vx", has_clock, [](const Track& track) { return track.velocity_covariance.xx; });
  add("cov_vx_vy", has_clock, [](const Track& track) { return track.velocity_covariance.xy; });
  add("var_vy", has_clock, [](const Track& track) { return track.velocity_covariance.yy; });
  add("top", true, [](const ScanTrack& track) { return track.top; });
  add("clearance", true, [](const ScanTrack& track) { return track.clearance; });
  TableColumn& footprints = table.columns.emplace_back(footprint_column);
  for (const ScanTrack& track : tracks)
    footprints.push_back(footprint_text(track.footprint, workspace));
  return table;
}

}  // namespace yawbox::io

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/compute.hpp"
#include "cli/inputs.hpp"
#include "yawbox/detail/strings.hpp"
#include "yawbox/fitting.hpp"
#include "yawbox/io/io.hpp"
#include "yawbox/names.hpp"
#include "yawbox/observation.hpp"
#include "yawbox/points.hpp"

namespace yawbox::tools {
namespace {

using detail::concat;

struct FitArguments {
  std::string points;
  std::string column;
  std::vector<std::string> ignored;
  std::string inside;
  double skip_bottom = 0;
  std::int64_t min_points = 1;

  FitMethod method = FitMethod::l_shape;
  std::optional<double> heading;
  std::optional<double> window;
  std::vector<double> sensor;
  std::vector<std::string> priors;
  std::optional<double> ground;
  SceneOptions scene;
  ComputeOptions compute;

  bool is_steered() const { return method == FitMethod::given_heading || window; }
};

/// Points with the ids that `fit_boxes` takes.
struct Clusters {
  std::int64_t count() const { return rows.size(); }
  View<const double> points() const { return table.points(); }

  io::PointTable table;
  std::vector<std::int32_t> ids;
  /// What is known of each cluster: its value, or the box that it was cut from.
  io::BoxTable rows;
};

void require(bool holds, const char* message) {
  if (!holds) throw UsageError(message);
}

/// "[NAME=]L,W[,H]". Without a name it goes by its number.
SizePrior parse_prior(const std::string& text, std::size_t number) {
  const auto [name, value] = parse_assignment(text);
  const std::vector<double> sides = parse_numbers(value);
  require(sides.size() == 2 || sides.size() == 3,
          "--prior takes 2 or 3 numbers, which may have a name, as in car=4.5,1.8,1.5");
  require(std::all_of(sides.begin(), sides.end(),
                      [](double x) { return x >= least_side && x <= most_side; }),
          "the sides of --prior must be from 1e-9 to 1e9 metres");
  require(sides[0] >= sides[1], "--prior gives the length first, then the width");
  SizePrior prior{sides[0], sides[1], sides.size() > 2 ? sides[2] : 0};
  prior.name = name.empty() ? std::to_string(number) : name;
  return prior;
}

void check_usage(const FitArguments& arguments) {
  const bool has_boxes = !arguments.inside.empty();
  require(arguments.column.empty() || !has_boxes, "--cluster and --inside exclude each other");
  require(arguments.ignored.empty() || !arguments.column.empty(), "--ignore needs --cluster");
  require(arguments.skip_bottom == 0 || has_boxes, "--skip-bottom needs --inside");
  require(arguments.skip_bottom >= 0, "--skip-bottom must be at least 0");
  require(!arguments.is_steered() || arguments.heading || has_boxes,
          "--method heading and --window need --heading or --inside");
  require(!arguments.heading || arguments.is_steered() || !arguments.priors.empty(),
          "--heading needs --method heading, --window or --prior");
  if (arguments.window) {
    require(arguments.window >= 0 && arguments.window <= pi / 2,
            "--window must be from 0 to pi/2 radians");
    require(arguments.method <= FitMethod::area,
            "--window needs l-shape, closeness, variance or area");
  }
  for (const std::string& prior : arguments.priors) parse_prior(prior, 0);
}

Clusters one_cluster(io::PointTable scan) {
  Clusters clusters{std::move(scan), {}, {}};
  clusters.ids.resize(clusters.table.size());
  clusters.rows.values.resize(7);
  return clusters;
}

Clusters clusters_by_column(io::PointTable scan, const FitArguments& arguments) {
  const io::TableColumn* const column = io::find_column(scan.columns, arguments.column);
  if (column == nullptr) {
    std::vector<std::string> others;
    for (const io::TableColumn& other : scan.columns) others.push_back(io::quote(other.name()));
    throw Error::bad_file(arguments.points,
                          concat("there is no column ", io::quote(arguments.column),
                                 " to cluster by; beside x, y and z it has ",
                                 others.empty() ? "none" : detail::join(others)));
  }
  auto [ids, values, unclustered] = io::clusters_of(*column, arguments.ignored);
  if (unclustered > 0)
    note(concat("left out ", unclustered, " of ", scan.size(), " points, whose ",
                io::quote(column->name()), " is negative or empty"));
  // A column of a box table cannot have the name of one of its numbers.
  for (const char* taken : {"dx", "dy", "dz", "yaw", "score"}) {
    if (equal_ignoring_case(values.name(), taken)) values.rename("input_" + values.name());
  }
  return {std::move(scan), std::move(ids), {std::vector<double>(7 * values.size()), {}, {values}}};
}

/// A point in several boxes is in each one's cluster. `T` is the precision of that test.
template <class T>
Clusters clusters_inside(const io::PointTable& scan, const io::BoxTable& boxes,
                         double skip_bottom) {
  std::vector<double> raised = boxes.values;
  for (std::size_t first = 0; first < raised.size(); first += 7) {
    raised[first + 2] += skip_bottom / 2;
    raised[first + 5] -= skip_bottom;  // a box with nothing left is invalid, and holds no point
  }
  const Rounded<T> solids(View<const double>(raised.data(), boxes.size(), 7));
  const Rounded<T> points(scan.points());
  Workspace workspace;
  std::vector<PointInBox> pairs;
  sparse_points_in_boxes(points.view(), solids.view(), pairs, workspace);

  Clusters clusters{{}, {}, boxes};
  for (const auto [point, box] : pairs) {
    for (const int axis : {0, 1, 2}) clusters.table.values.push_back(scan.points()(point, axis));
    clusters.ids.push_back(box);
  }
  return clusters;
}

/// Adds the boxes of the observations to the table, and what is known of each.
template <class T>
void describe(const std::vector<Observation<T>>& seen, const std::vector<Completion<T>>& results,
              const FitArguments& arguments, const std::vector<SizePrior>& priors,
              io::BoxTable& table) {
  const auto add = [&](const std::string& name, const auto& value_of) {
    io::TableColumn column(name);
    for (std::size_t k = 0; k < seen.size(); ++k) {
      if constexpr (std::is_floating_point_v<decltype(value_of(k))>) {
        column.push_back(io::Digits(value_of(k)).view());
      } else {
        column.push_back(concat(value_of(k)));
      }
    }
    table.add_column(std::move(column));
  };
  for (std::size_t k = 0; k < seen.size(); ++k)
    table.add_box(priors.empty() ? seen[k].box : results[k].completed);
  add("visibility", [&](std::size_t k) { return visibility_name(seen[k].visibility); });
  add("range", [&](std::size_t k) { return seen[k].range; });
  add("points", [&](std::size_t k) { return seen[k].points; });
  if (arguments.ground) {
    add("top", [&](std::size_t k) { return seen[k].top; });
    add("clearance", [&](std::size_t k) { return seen[k].clearance; });
  }
  if (priors.empty()) return;

  add("length_source", [&](std::size_t k) { return source_name(results[k].length); });
  add("width_source", [&](std::size_t k) { return source_name(results[k].width); });
  add("height_source", [&](std::size_t k) { return source_name(results[k].height); });
  add("fits_prior", [&](std::size_t k) { return results[k].fits_prior ? "1" : "0"; });
  int col = 0;
  for (const std::string name : {"x", "y", "z", "dx", "dy", "dz", "yaw"}) {
    add("measured_" + name, [&](std::size_t k) { return row_of(seen[k].box)(0, col); });
    ++col;
  }
  add("prior",
      [&](std::size_t k) { return results[k].fits_prior ? priors[results[k].prior].name : ""; });
  add("mismatch", [&](std::size_t k) { return name_of(results[k].mismatch); });
}

template <class T>
std::vector<Observation<T>> observe(const FitArguments& arguments, const Clusters& clusters,
                                    const ObserveOptions& observing) {
  if (clusters.count() == 0) return {};
  BatchFitOptions fitting;
  fitting.method = arguments.method;
  fitting.window = arguments.window;
  if (arguments.is_steered()) fitting.heading = arguments.heading;
  if (arguments.is_steered() && !fitting.heading)
    fitting.headings = clusters.rows.boxes().middle_cols(6, 1);

  Workspace workspace;
  const Rounded<T> points(clusters.points());
  std::vector<T> values(7 * clusters.count());
  const View<T> boxes(values.data(), clusters.count(), 7);
  std::vector<Observation<T>> observations(clusters.count());
  fit_boxes(points.view(), clusters.ids, fitting, boxes, workspace);
  observe_boxes(points.view(), clusters.ids, boxes, observing, observations, workspace);
  return observations;
}

/// Whether more clusters have their points on the far side of their box than on the near one.
template <class T>
bool are_seen_from_behind(const std::vector<Observation<T>>& observations,
                          const Clusters& clusters) {
  // Of the diagonal. None of 1,505 real vehicles has its points' mean so far behind its centre.
  constexpr double most_lean = 0.05;
  constexpr std::int64_t fewest_points = 30;  // fewer show no face
  std::vector<double> leans(observations.size());
  for (std::int64_t row = 0; row < clusters.table.size(); ++row) {
    if (clusters.ids[row] < 0) continue;
    const Observation<T>& seen = observations[clusters.ids[row]];
    const double x = seen.box.x - seen.sensor.x;
    const double y = seen.box.y - seen.sensor.y;
    const double beyond =
        (clusters.points()(row, 0) - seen.box.x) * x + (clusters.points()(row, 1) - seen.box.y) * y;
    if (std::isfinite(beyond)) leans[clusters.ids[row]] += beyond / std::sqrt(x * x + y * y);
  }
  std::int64_t votes = 0;
  for (std::size_t k = 0; k < leans.size(); ++k) {
    const Observation<T>& seen = observations[k];
    const double diagonal = std::hypot(seen.box.dx, seen.box.dy);
    // One so near may be a room around the sensor.
    if (seen.points < fewest_points || seen.range <= diagonal) continue;
    if (std::abs(leans[k]) > most_lean * diagonal * static_cast<double>(seen.points))
      votes += leans[k] > 0 ? 1 : -1;
  }
  return votes > 0;
}

/// Points in an odometry frame or a map's were not seen from its origin.
template <class T>
void check_default_sensor(const std::vector<Observation<T>>& observations, const Clusters& clusters,
                          bool has_priors) {
  constexpr double beyond_any_lidar = 1000;  // metres
  constexpr double far_range = 100;          // as in `detect`: most of a scan is nearer
  constexpr double far_share = 0.95;
  double all = 0;
  double far = 0;
  std::string doubt;
  for (const Observation<T>& seen : observations) {
    all += static_cast<double>(seen.points);
    if (seen.range > far_range) far += static_cast<double>(seen.points);
    if (seen.range > beyond_any_lidar) doubt = "a cluster is over 1 km from the sensor";
  }
  if (far > far_share * all) doubt = "the clusters are over 100 m from the sensor";
  const std::string advice =
      concat(", as in a map's or an odometry frame; ",
             has_priors ? "--prior grows boxes away from the sensor, so give --sensor"
                        : "give --sensor for range and visibility");
  if (!doubt.empty()) {
    if (has_priors) throw UsageError(doubt + advice);
    note(doubt + advice);
  } else if (has_priors && are_seen_from_behind(observations, clusters)) {
    note("the clusters seem to face away from the sensor" + advice);
  }
}

template <class T>
io::BoxTable fit(const FitArguments& arguments, const Clusters& clusters,
                 const ObserveOptions& observing) {
  const std::vector<Observation<T>> observations = observe<T>(arguments, clusters, observing);
  if (arguments.sensor.empty())
    check_default_sensor(observations, clusters, !arguments.priors.empty());
  std::vector<std::int32_t> kept;
  for (std::int32_t id = 0; id < clusters.count(); ++id) {
    if (observations[id].points < arguments.min_points) continue;
    if (!geometry::is_valid(observations[id].box))
      throw Error(arguments.points + ": the points lie too far apart to be measured");
    kept.push_back(id);
  }
  if (const auto left_out = clusters.count() - static_cast<std::int64_t>(kept.size());
      left_out > 0) {
    note(concat("left out ", left_out, " of ", clusters.count(), " clusters, which have ",
                arguments.min_points == 1
                    ? "no points"
                    : concat("fewer than ", arguments.min_points, " points")));
  }

  CompletionOptions completion;
  completion.heading = arguments.heading;
  completion.ground = observing.ground;
  for (const std::string& prior : arguments.priors)
    completion.priors.push_back(parse_prior(prior, completion.priors.size() + 1));
  std::vector<Observation<T>> seen;
  std::vector<Completion<T>> results;
  for (const std::int32_t id : kept) {
    seen.push_back(observations[id]);
    if (arguments.is_steered() && !arguments.heading)
      completion.heading = clusters.rows.boxes()(id, 6);
    if (!completion.priors.empty()) results.push_back(complete_box(seen.back(), completion));
  }

  io::BoxTable table = io::select_rows(clusters.rows, kept);
  table.values.clear();
  io::drop_footprints(table);
  if (!arguments.inside.empty()) table.add_column({"index", kept});
  describe(seen, results, arguments, completion.priors, table);
  return table;
}

template <class T>
io::BoxTable fit_scene(const FitArguments& arguments, io::PointTable scan,
                       const io::BoxTable& given_boxes) {
  ObserveOptions observing;
  observing.sensor = {scan.sensor[0], scan.sensor[1]};
  if (!arguments.sensor.empty())
    observing.sensor = sensor_in_plan(arguments.sensor, arguments.scene.mount);
  if (arguments.ground) observing.ground = Plane::level(*arguments.ground);

  if (!arguments.inside.empty())
    return fit<T>(arguments, clusters_inside<T>(scan, given_boxes, arguments.skip_bottom),
                  observing);
  if (arguments.column.empty()) return fit<T>(arguments, one_cluster(std::move(scan)), observing);
  return fit<T>(arguments, clusters_by_column(std::move(scan), arguments), observing);
}

void run_fit(const FitArguments& arguments) {
  check_usage(arguments);
  SceneOptions scene = arguments.scene;
  if (equal_ignoring_case(arguments.column, "frame")) {
    scene.all_frames |= scene.frame.empty();
  } else if (!arguments.column.empty()) {
    scene.columns.push_back({"other", {arguments.column}});  // even if it is named like a frame
  }
  std::vector<std::string> box_paths;
  if (!arguments.inside.empty()) box_paths.push_back(arguments.inside);
  auto [scan, tables] = read_scene(arguments.points, box_paths, scene);
  const io::BoxTable boxes = tables.empty() ? io::BoxTable() : std::move(tables.front());

  const bool is_float = uses_float(arguments.compute, {scan.points(), boxes.boxes()});
  print_table((is_float ? fit_scene<float> : fit_scene<double>)(arguments, std::move(scan), boxes));
}

}  // namespace

void add_fit(Command& program) {
  Command command = program.add_command(
      "fit", "Fit a box to each cluster of points",
      "Prints a box for all points, for each value of a column, or for the points in each given\n"
      "box, with its visibility, range and point count. Metres and radians.\n"
      "\n"
      "Example:\n"
      "  yawbox fit clusters.csv --cluster cluster --prior 4.5,1.8");
  FitArguments& arguments = command.on_run(run_fit);
  command.text("POINTS", "", arguments.points, points_help).required();
  command.text("--cluster", "FIELD", arguments.column, "A box for each value of this column");
  command.texts("--ignore", "VALUE", arguments.ignored,
                "A value of it that, like a negative one, is no cluster");
  command.text("--inside", "BOXES", arguments.inside, "A box for the points in each of these");
  command.number("--skip-bottom", "M", arguments.skip_bottom,
                 "Leave out this much of each, with the road");
  command.integer("--min-points", "N", arguments.min_points, 1, max_count,
                  "Leave out smaller clusters. Default: 1");
  command.named<FitMethod>("--method", arguments.method, "Default: l-shape");
  command.number("--heading", "YAW", arguments.heading,
                 "For --method heading, --window and --prior");
  command.number("--window", "ANGLE", arguments.window, "Keep a side within this of the heading");
  command.numbers("--sensor", "X,Y[,Z]", arguments.sensor, "Default: a PCD's VIEWPOINT, else 0,0");
  add_mount_option(command, arguments.scene.mount, "Move the points and --sensor as detect does");
  command.texts("--prior", "[NAME=]L,W[,H]", arguments.priors,
                "Grow each box to this size; of several, the first that it can be");
  command.number("--ground", "Z", arguments.ground,
                 "Report heights above it; --prior grows boxes down to it");
  add_scene_options(command, arguments.scene);
  add_precision_option(command, arguments.compute);
}

}  // namespace yawbox::tools

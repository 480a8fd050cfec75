#include <algorithm>
#include <cmath>
#include <sstream>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/compute.hpp"
#include "cli/input/append_box.hpp"
#include "cli/input/clusters.hpp"
#include "cli/input/inputs.hpp"
#include "yawbox/fitting.hpp"
#include "yawbox/io/io.hpp"
#include "yawbox/observation.hpp"

namespace yawbox::tools {
namespace {

struct Arguments {
  std::string points;
  std::string column;
  std::vector<std::string> ignored;
  std::string inside;
  double skip_bottom = 0;
  std::int64_t min_points = 1;

  FitMethod method = FitMethod::l_shape;
  double heading = NAN;
  double window = NAN;
  std::vector<double> sensor;
  std::vector<std::string> priors;
  double ground = NAN;
  SceneOptions scene;
  ComputeOptions compute;

  bool is_steered() const { return method == FitMethod::given_heading || !std::isnan(window); }
};

std::optional<double> given(double value) {
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

void require(bool holds, const char* message) {
  if (!holds) throw UsageError(message);
}

/// "[NAME=]L,W[,H]". Without a name it goes by its number.
SizePrior parse_prior(const std::string& text, std::size_t number) {
  const std::size_t sign = text.rfind('=');
  std::istringstream items(sign == std::string::npos ? text : text.substr(sign + 1));
  std::vector<double> sides;
  for (std::string item; std::getline(items >> std::ws, item, ',');)
    sides.push_back(io::parse_number(item.erase(item.find_last_not_of(' ') + 1)).value_or(NAN));
  require((sides.size() == 2 || sides.size() == 3) &&
              std::all_of(sides.begin(), sides.end(), [](double x) { return std::isfinite(x); }),
          "--prior takes 2 or 3 numbers, which may have a name, as in car=4.5,1.8,1.5");
  require(std::all_of(sides.begin(), sides.end(),
                      [](double x) { return x >= least_side && x <= most_side; }),
          "the sides of --prior must be from 1e-9 to 1e9 metres");
  require(sides[0] >= sides[1], "--prior gives the length first, then the width");
  SizePrior prior{sides[0], sides[1], sides.size() > 2 ? sides[2] : 0};
  prior.name = sign == std::string::npos ? std::to_string(number) : text.substr(0, sign);
  return prior;
}

void check_usage(const Arguments& arguments) {
  const bool has_boxes = !arguments.inside.empty();
  require(arguments.column.empty() || !has_boxes, "--cluster and --inside exclude each other");
  require(arguments.ignored.empty() || !arguments.column.empty(), "--ignore needs --cluster");
  require(arguments.skip_bottom == 0 || has_boxes, "--skip-bottom needs --inside");
  require(arguments.skip_bottom >= 0, "--skip-bottom must be at least 0");
  require(!arguments.is_steered() || given(arguments.heading) || has_boxes,
          "--method heading and --window need --heading or --inside");
  require(!given(arguments.heading) || arguments.is_steered() || !arguments.priors.empty(),
          "--heading needs --method heading, --window or --prior");
  if (given(arguments.window)) {
    require(arguments.window >= 0 && arguments.window <= pi / 2,
            "--window must be from 0 to pi/2 radians");
    require(arguments.method <= FitMethod::area,
            "--window needs l-shape, closeness, variance or area");
  }
  for (const std::string& prior : arguments.priors) parse_prior(prior, 0);
}

/// One box's results, with all numbers as they are printed.
class Row {
 public:
  Row(io::BoxTable& table, std::vector<io::TextColumn>& columns)
      : table_(table), columns_(columns) {}

  template <class T>
  void box(const Box<T>& box) {
    append_box(table_, box);
  }
  void text(const std::string& name, std::string_view value) {
    if (next_ == columns_.size()) columns_.emplace_back(name);
    columns_[next_++].push_back(value);
  }
  template <class T>
  void number(const std::string& name, T value) {
    text(name, io::Digits(value).view());
  }

 private:
  io::BoxTable& table_;
  std::vector<io::TextColumn>& columns_;
  std::size_t next_ = 0;
};

template <class T>
void describe(const Observation<T>& seen, bool has_ground,
              const std::optional<CompletionOptions>& completion, Row row) {
  row.text("visibility", visibility_name(seen.visibility));
  row.number("range", seen.range);
  row.text("points", std::to_string(seen.points));
  if (has_ground) {
    row.number("top", seen.top);
    row.number("clearance", seen.clearance);
  }
  if (!completion) return row.box(seen.box);

  const Completion<T> result = complete_box(seen, *completion);
  row.box(result.completed);
  row.text("length_source", source_name(result.length));
  row.text("width_source", source_name(result.width));
  row.text("height_source", source_name(result.height));
  row.text("fits_prior", result.fits_prior ? "1" : "0");
  int col = 0;
  for (const std::string name : {"x", "y", "z", "dx", "dy", "dz", "yaw"})
    row.number("measured_" + name, row_of(seen.box)(0, col++));
  row.text("prior", result.fits_prior ? completion->priors[result.prior].name : "");
  row.text("mismatch", mismatch_name(result.mismatch));
}

template <class T>
std::vector<Observation<T>> observe(const Arguments& arguments, const Clusters& clusters,
                                    const ObserveOptions& observing) {
  if (clusters.count() == 0) return {};
  BatchFitOptions fitting;
  fitting.method = arguments.method;
  fitting.window = given(arguments.window);
  if (arguments.is_steered()) fitting.heading = given(arguments.heading);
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

std::optional<CompletionOptions> completion_of(const Arguments& arguments,
                                               const ObserveOptions& observing) {
  if (arguments.priors.empty()) return std::nullopt;
  CompletionOptions options;
  options.heading = given(arguments.heading);
  options.ground = observing.ground;
  for (const std::string& prior : arguments.priors)
    options.priors.push_back(parse_prior(prior, options.priors.size() + 1));
  return options;
}

template <class T>
io::BoxTable fit(const Arguments& arguments, const Clusters& clusters,
                 const ObserveOptions& observing) {
  const std::vector<Observation<T>> observations = observe<T>(arguments, clusters, observing);
  constexpr double beyond_any_lidar = 1000;  // metres
  const auto is_far = [](const Observation<T>& seen) { return seen.range > beyond_any_lidar; };
  if (arguments.sensor.empty() && std::any_of(observations.begin(), observations.end(), is_far)) {
    const std::string far = "a cluster is over 1 km from the sensor, as in a map's frame; ";
    if (!arguments.priors.empty())
      throw UsageError(far + "--prior grows boxes away from the sensor, so give --sensor");
    note(far + "give --sensor for its range and visibility");
  }
  std::vector<std::int32_t> kept;
  for (std::int32_t id = 0; id < clusters.count(); ++id) {
    if (observations[id].points < arguments.min_points) continue;
    if (!geometry::is_valid(observations[id].box))
      throw Error(arguments.points + ": the points lie too far apart to be measured");
    kept.push_back(id);
  }
  if (const auto left_out = clusters.count() - static_cast<std::int64_t>(kept.size());
      left_out > 0) {
    note("left out " + std::to_string(left_out) + " of " + std::to_string(clusters.count()) +
         " clusters, which have " +
         (arguments.min_points == 1
              ? "no points"
              : "fewer than " + std::to_string(arguments.min_points) + " points"));
  }

  io::BoxTable table = io::select_rows(clusters.rows, kept);
  table.values.clear();
  std::optional<CompletionOptions> completion = completion_of(arguments, observing);
  const bool has_ground = observing.ground.has_value();
  std::vector<io::TextColumn> columns;
  for (const std::int32_t id : kept) {
    if (completion && arguments.is_steered() && !given(arguments.heading))
      completion->heading = clusters.rows.boxes()(id, 6);
    describe(observations[id], has_ground, completion, {table, columns});
  }
  if (kept.empty()) {  // the header is the same with no rows
    io::BoxTable unused;
    describe(Observation<T>{}, has_ground, completion, {unused, columns});
    for (io::TextColumn& column : columns) column = io::TextColumn(column.name());
  }
  if (!arguments.inside.empty()) add_column(table, "index", kept);
  for (io::TextColumn& column : columns) add_column(table, std::move(column));
  return table;
}

template <class T>
io::BoxTable fit_scene(const Arguments& arguments, io::PointTable scan,
                       const io::BoxTable& given_boxes) {
  ObserveOptions observing;
  observing.sensor = {scan.sensor[0], scan.sensor[1]};
  if (!arguments.sensor.empty()) observing.sensor = {arguments.sensor[0], arguments.sensor[1]};
  if (given(arguments.ground)) observing.ground = Plane::level(arguments.ground);

  if (!arguments.inside.empty())
    return fit<T>(arguments, clusters_inside<T>(scan, given_boxes, arguments.skip_bottom),
                  observing);
  if (arguments.column.empty()) return fit<T>(arguments, one_cluster(std::move(scan)), observing);
  return fit<T>(
      arguments,
      clusters_by_column(std::move(scan), arguments.column, arguments.ignored, arguments.points),
      observing);
}

void run(const Arguments& arguments) {
  check_usage(arguments);
  SceneOptions scene = arguments.scene;
  if (io::equal_ignoring_case(arguments.column, "frame")) {
    scene.all_frames |= scene.frame.empty();
  } else if (!arguments.column.empty()) {
    scene.columns.push_back({"other", {arguments.column}});  // even if it is named like a frame
  }
  std::vector<std::string> box_paths;
  if (!arguments.inside.empty()) box_paths.push_back(arguments.inside);
  auto [scan, tables] = read_scene(arguments.points, box_paths, scene);
  const io::BoxTable boxes = tables.empty() ? io::BoxTable() : std::move(tables.front());

  const io::BoxTable table = uses_float(arguments.compute, {scan.points(), boxes.boxes()})
                                 ? fit_scene<float>(arguments, std::move(scan), boxes)
                                 : fit_scene<double>(arguments, std::move(scan), boxes);
  io::Output output;
  io::write_box_table(table, output);
  output.commit();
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
  Arguments& arguments = command.on_run(run);
  command.text("POINTS", "", arguments.points, points_help).required();
  command.text("--cluster", "FIELD", arguments.column, "A box for each value of this column");
  command.texts("--ignore", "VALUE", arguments.ignored,
                "A value of it that, like -1, is no cluster");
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
  command.texts("--prior", "[NAME=]L,W[,H]", arguments.priors,
                "Grow each box to this size; of several, the first that it can be");
  command.number("--ground", "Z", arguments.ground,
                 "Report heights above it; --prior grows boxes down to it");
  add_scene_options(command, arguments.scene);
  add_precision_option(command, arguments.compute);
}

}  // namespace yawbox::tools

#include <cmath>
#include <optional>

#include "benchmark_files.hpp"
#include "evaluation/waymo_bytes.hpp"
#include "support/workloads.hpp"
#include "yawbox/geometry/number.hpp"
#include "yawbox/io/table.hpp"

namespace yawbox::bench {
namespace {

/// Within 75 m: 65% vehicles, 30% pedestrians, and the rest cyclists.
WaymoObject random_object(test::Random& random) {
  constexpr Vector3<double> sides[] = {{}, {4.6, 2, 1.7}, {0.9, 0.8, 1.7}, {}, {1.8, 0.8, 1.7}};
  const double draw = random.uniform();
  WaymoObject object;
  object.type = draw < 0.65 ? 1 : draw < 0.95 ? 2 : 4;
  const double range = 75 * std::sqrt(random.uniform());
  const double bearing = random.uniform(-pi, pi);
  const auto [dx, dy, dz] = sides[object.type];
  const double scale = random.uniform(0.8, 1.2);
  object.box = {range * std::cos(bearing),
                range * std::sin(bearing),
                random.uniform(0.5, 1.5),
                scale * dx,
                scale * dy,
                scale * dz,
                random.uniform(-pi, pi)};
  return object;
}

/// One side, as a .bin file and perhaps as a table. The numbers are those of float32.
class Writer {
 public:
  Writer(const std::string& name, bool with_table, bool is_truth)
      : bin_(name + ".bin"), is_truth_(is_truth) {
    if (!with_table) return;
    table_.emplace(name + ".csv");
    table_->write(std::string("frame,label,x,y,z,dx,dy,dz,yaw") + (is_truth ? "\n" : ",score\n"));
  }

  void add(WaymoObject object, int frame) {
    const Box<float> box = box_cast<float>(object.box);
    object.box = box_cast<double>(box);
    constexpr int frames_per_segment = 198;
    bin_.write(test::waymo_bytes(object, {std::to_string(frame / frames_per_segment) +
                                              "10203656353524179475_7625_000_7645_000",
                                          1'522'688'014'970'187 + frame * std::int64_t{100'000}}));
    if (!table_ || (is_truth_ && object.points == 0)) return;
    io::CsvWriter csv(*table_);
    csv.integer(frame).text(waymo_types[object.type]);
    for (int col = 0; col < 7; ++col) csv.number(row_of(box)(0, col));
    if (!is_truth_) csv.number(object.score);
    csv.end_row();
  }

  void commit() {
    bin_.commit();
    if (table_) table_->commit();
  }

 private:
  io::Output bin_;
  std::optional<io::Output> table_;
  bool is_truth_;
};

}  // namespace

void write_waymo_files(const std::string& name, int frames, int predictions, bool with_tables) {
  Writer truth(name + "-truth", with_tables, true);
  Writer found(name + "-predictions", with_tables, false);
  test::Random random(1);
  for (int frame = 0; frame < frames; ++frame) {
    int count = 0;
    for (int k = 0; k < 75; ++k) {
      WaymoObject seen = random_object(random);
      WaymoObject label = seen;
      label.points = random.below(10) == 0 ? 0 : static_cast<int>(random.log_uniform(1, 1000));
      label.most_visible_camera = 1 + random.below(5);
      truth.add(label, frame);
      if (random.uniform() >= 0.85) continue;
      for (double* value : {&seen.box.x, &seen.box.y, &seen.box.z, &seen.box.yaw})
        *value += random.normal(0.07);
      seen.score = static_cast<float>(random.uniform(0.3, 1));
      found.add(seen, frame);
      ++count;
    }
    for (; count < predictions; ++count) {
      WaymoObject clutter = random_object(random);
      clutter.score = static_cast<float>(0.1 + 0.5 * std::pow(random.uniform(), 4));
      found.add(clutter, frame);
    }
  }
  truth.commit();
  found.commit();
}

}  // namespace yawbox::bench

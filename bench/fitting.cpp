#include "yawbox/fitting.hpp"

#include "harness.hpp"
#include "opencv.hpp"
#include "support/clusters.hpp"
#include "textbook.hpp"

namespace yawbox::bench {
namespace {

using test::Table;

constexpr int cluster_count = 200;

struct Clusters {
  template <class Make>
  explicit Clusters(const Make& make) {
    test::Random random(1);
    for (int i = 0; i < cluster_count; ++i) points.push_back(make(random));
  }

  std::function<void()> fitting(const FitOptions& options) {
    return [this, options] {
      for (int i = 0; i < cluster_count; ++i)
        boxes[i] = fit_box(points[i].view(), options, workspace).value();
    };
  }

  std::vector<Table<float>> points;
  Box<float> boxes[cluster_count]{};
  Workspace workspace;
};

Clusters l_shapes(std::int64_t size) {
  return Clusters([=](test::Random& random) {
    return test::l_shape(test::any_car(random), size, 0.03, random);
  });
}

Clusters circles(std::int64_t size) {
  return Clusters([=](test::Random& random) { return test::circle(size, random); });
}

FitOptions unrefined(FitMethod method) {
  FitOptions options;
  options.method = method;
  options.refine = false;
  return options;
}

void beside_opencv(Clusters& clusters) {
  // OpenCV needs packed pairs; making them is not timed.
  std::vector<Table<float>> footprints(cluster_count);
  for (int i = 0; i < cluster_count; ++i) {
    const Table<float>& points = clusters.points[i];
    for (std::int64_t row = 0; row < points.rows; ++row)
      footprints[i].append({points[row][0], points[row][1]});
  }
  float areas[cluster_count];
  const Contender peer{"OpenCV minAreaRect", [&] {
                         for (int i = 0; i < cluster_count; ++i)
                           areas[i] = opencv::min_area(footprints[i]);
                       }};

  const char* work = "minimum area, clusters";
  compare(work, clusters.fitting(unrefined(FitMethod::min_area)), peer, faster(4));
  for (int i = 0; i < cluster_count; ++i)
    require_agreement(std::abs(clusters.boxes[i].dx * clusters.boxes[i].dy - areas[i]) < 1e-2,
                      work);
  compare("the default fit, clusters", clusters.fitting({}), peer, faster(1));
}

void beside_scalar_search(Clusters& clusters) {
  const char* work = "closeness, 90 headings, clusters";
  int degrees[cluster_count];
  compare(work, clusters.fitting(unrefined(FitMethod::closeness)),
          {"scalar loop",
           [&] {
             for (int i = 0; i < cluster_count; ++i)
               degrees[i] = textbook::closeness_heading(clusters.points[i]);
           }},
          faster(6));
  for (int i = 0; i < cluster_count; ++i)
    require_agreement(test::heading_error(clusters.boxes[i].yaw, degrees[i] * pi / 180) < 0.6,
                      work);
}

void with_ten_times_the_points(const std::string& shape, Clusters (*make)(std::int64_t)) {
  Clusters small = make(512);
  Clusters large = make(5120);
  for (const auto& [name, method] : {std::pair{"minimum area", FitMethod::min_area},
                                     {"closeness", FitMethod::closeness},
                                     {"the default fit", FitMethod::l_shape}}) {
    compare(name + (", " + shape) + " of 5120 points", large.fitting(unrefined(method)),
            {"ours on 512", small.fitting(unrefined(method))}, within(15));
  }
}

}  // namespace

void fitting() {
  Clusters clusters = l_shapes(512);
  beside_opencv(clusters);
  beside_scalar_search(clusters);
  with_ten_times_the_points("L-shapes", l_shapes);
  with_ten_times_the_points("circles", circles);
}

}  // namespace yawbox::bench

#include <cstdio>
#include <yawbox/yawbox.hpp>

int main() {  // NOLINT(bugprone-exception-escape)
  // The rear of a car and the start of its right side, seen from the origin.
  const yawbox::Points points{{10, 4.8F, 0}, {10, 4.4F, 1}, {10, 4, 0},
                              {10, 3.5F, 1}, {10, 3, 0},    {10.6F, 3, 1},
                              {11.2F, 3, 0}, {11.9F, 3, 1}, {12.6F, 3, 0}};
  const yawbox::Box<float> box = yawbox::fit_box(points).value();
  const auto seen = yawbox::observe_box(points, box);
  const auto car = yawbox::complete_box(box);

  std::printf("measured %.1f x %.1f m, %s, %.1f m away\n", box.dx, box.dy,
              yawbox::visibility_name(seen.visibility), seen.range);
  std::printf("completed %.1f x %.1f m at x = %.2f; its length's source is the %s\n",
              car.completed.dx, car.completed.dy, car.completed.x, yawbox::source_name(car.length));

  yawbox::BoxFilter filter;
  const yawbox::Track track = filter.update(/*time=*/0.1, seen).value();
  std::printf("after one frame its front is %s\n", track.knows_front ? "known" : "unknown");
}

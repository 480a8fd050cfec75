#include <cstdint>
#include <cstdio>
#include <vector>
#include <yawbox/average_precision.hpp>

int main() {  // NOLINT(bugprone-exception-escape)
  // One frame with a car and a pedestrian. The detector finds the car, and misplaces the other.
  const float truth[] = {10, 0, 0, 4, 2, 1.5, 0, 5, 3, 0, 0.8, 0.6, 1.7, 0};
  const float found[] = {10.2, 0, 0, 4, 2, 1.5, 0, 5.6, 3, 0, 0.8, 0.6, 1.7, 0};
  const std::vector<float> scores = {0.9, 0.4};
  const std::vector<std::int32_t> labels = {0, 1};

  // Add a record for each frame or batch, and let the boxes go.
  std::vector<yawbox::BoxMatches<float>> records;
  const yawbox::Predictions<float> preds{{found, 2, 7}, scores, labels};
  const yawbox::Targets<float> target{{truth, 2, 7}, labels};
  records.push_back(yawbox::box_matches(preds, target));

  yawbox::AveragePrecisionOptions options;
  options.iou_threshold = yawbox::ClassThresholds{{0, 0.7}, {1, 0.5}};
  options.class_names = std::vector<std::string>{"Car", "Pedestrian"};
  options.average = yawbox::Average::none;
  const yawbox::AveragePrecision ap = yawbox::box_average_precision(records, options);
  std::printf("Car %g, Pedestrian %g, mean %g\n", ap.at("Car"), ap.at("Pedestrian"), ap.mean);
}

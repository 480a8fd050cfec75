#include "opencv.hpp"

#include <opencv2/dnn.hpp>
#include <opencv2/imgproc.hpp>

#include "yawbox/geometry/number.hpp"

namespace yawbox::bench::opencv {
namespace {

std::vector<cv::RotatedRect> rectangles_of(const Table<float>& boxes) {
  std::vector<cv::RotatedRect> rectangles(boxes.rows);
  for (std::int64_t i = 0; i < boxes.rows; ++i) {
    const float* box = boxes[i];
    rectangles[i] = {{box[0], box[1]}, {box[3], box[4]}, static_cast<float>(box[6] * 180 / pi)};
  }
  return rectangles;
}

float iou(const cv::RotatedRect& a, const cv::RotatedRect& b, std::vector<cv::Point2f>& outline) {
  if (cv::rotatedRectangleIntersection(a, b, outline) == cv::INTERSECT_NONE) return 0;
  const auto common = static_cast<float>(cv::contourArea(outline));
  return common / (a.size.area() + b.size.area() - common);
}

}  // namespace

void iou_bev(const Table<float>& a, const Table<float>& b, Table<float>& out) {
  const std::vector<cv::RotatedRect> columns = rectangles_of(b);
  std::vector<cv::Point2f> outline;
  float* cell = out.values.data();
  for (const cv::RotatedRect& row : rectangles_of(a)) {
    for (const cv::RotatedRect& column : columns) *cell++ = iou(row, column, outline);
  }
}

void iou_bev_aligned(const Table<float>& a, const Table<float>& b, Table<float>& out) {
  const std::vector<cv::RotatedRect> first = rectangles_of(a);
  const std::vector<cv::RotatedRect> second = rectangles_of(b);
  std::vector<cv::Point2f> outline;
  for (std::int64_t i = 0; i < a.rows; ++i) out.values[i] = iou(first[i], second[i], outline);
}

std::vector<std::int32_t> nms(const Table<float>& boxes, const std::vector<float>& scores,
                              float threshold) {
  std::vector<int> kept;
  cv::dnn::NMSBoxes(rectangles_of(boxes), scores, 0, threshold, kept);
  return kept;
}

float min_area(const Table<float>& footprint) {
  const auto* points = reinterpret_cast<const cv::Point2f*>(footprint.values.data());
  return cv::minAreaRect(cv::_InputArray(points, static_cast<int>(footprint.rows))).size.area();
}

}  // namespace yawbox::bench::opencv

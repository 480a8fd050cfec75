#include <cstdio>
#include <vector>
#include <yawbox/tracker.hpp>

int main() {  // NOLINT(bugprone-exception-escape)
  yawbox::Tracker tracker;
  for (int k = 0; k <= 10; ++k) {
    // The sensor drives at 10 m/s, behind a car at 15 m/s. The detector misses the last frame.
    std::vector<yawbox::Box<float>> boxes{
        {20 + 0.5F * static_cast<float>(k), 0, 0, 4.5F, 1.8F, 1.5F, 0}};
    if (k == 10) boxes.clear();
    const std::vector<float> scores(boxes.size(), 0.7F);
    const yawbox::Pose pose = yawbox::Pose::level(k, 0, 0, 0);

    yawbox::TrackerFrame<float> frame;
    frame.time = 0.1 * k;
    frame.pose = pose;  // from the frame of the boxes to a fixed one
    frame.scores = scores;
    for (const yawbox::TrackedObject& object : tracker.update(boxes, frame)) {
      const yawbox::Track near = yawbox::transform_track(object, pose.inverse());
      if (k < 9) continue;
      std::printf("track %d is %s, %.1f m ahead, at %.1f m/s\n", static_cast<int>(object.id),
                  object.is_seen ? "seen" : "hidden", near.box.x, near.velocity.x);
    }
  }
}

"""A ROS 1 node: clouds come in on `points`, and a cube for each obstacle goes out on `tracks`."""

import math

import rospy
import yawbox
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import Marker, MarkerArray


def on_cloud(cloud: PointCloud2) -> None:
    tracks = tracker.update(yawbox.ros.points_of(cloud), cloud.header.stamp.to_sec())
    if tracker.floor.status not in ("mounted", "found", "carried", "absent"):
        # Publish nothing: an empty list would say that the way is clear.
        rospy.logerr(f"the floor is in doubt ({tracker.floor.status}); check ~mount")
        return
    markers = [Marker(header=cloud.header, action=Marker.DELETEALL)]
    for number, box, motion in zip(tracks.id, tracks.box, tracks.motion, strict=True):
        cube = Marker(ns=str(motion), id=int(number), type=Marker.CUBE)
        cube.header.stamp = cloud.header.stamp
        cube.header.frame_id = "base_footprint" if mount else cloud.header.frame_id
        place, turn, size = cube.pose.position, cube.pose.orientation, cube.scale
        place.x, place.y, place.z, size.x, size.y, size.z, yaw = box
        turn.z, turn.w = math.sin(yaw / 2), math.cos(yaw / 2)
        cube.color.r, cube.color.b, cube.color.a = motion == "moving", motion != "moving", 0.6
        markers.append(cube)
    publisher.publish(MarkerArray(markers))


rospy.init_node("yawbox")
mount = rospy.get_param("~mount", None)  # [x, y, z, roll, pitch, yaw] in base_footprint
tracker = yawbox.ScanTracker(mount=mount)
publisher = rospy.Publisher("tracks", MarkerArray, queue_size=1)
rospy.Subscriber("points", PointCloud2, on_cloud, queue_size=1, buff_size=2**24)
rospy.spin()

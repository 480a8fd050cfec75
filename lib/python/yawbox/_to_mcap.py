"""Writes a replay as ROS 2 messages, for Foxglove and RViz."""

# rosbags makes its message classes at run time.
# ruff: noqa: ANN401

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer

from ._api import ScanTracks, _pose_transform
from ._bags import typestore
from ._replay import COLOURS, Frame
from ._support import Reals

# Humble's Marker is that of all later releases.
STORE = typestore("cdr")
TYPES: dict[str, Any] = {
    name.rpartition("/")[2]: kind
    for name, kind in STORE.types.items()
    if name.startswith(("builtin", "geometry", "sensor", "std", "tf2", "visualization"))
}
TOPICS = {
    "/tf": "tf2_msgs/msg/TFMessage",
    "/yawbox/points": "sensor_msgs/msg/PointCloud2",
    "/yawbox/tracks": "visualization_msgs/msg/MarkerArray",
}
# Frames of our own, so that the file can be played beside the bag that it was made from.
FIXED, TRACKS, POINTS = "yawbox_fixed", "yawbox_tracks", "yawbox_points"
Header, Time, Point, Vector3, Quaternion, Pose, Color, Marker = (
    TYPES[name] for name in "Header Time Point Vector3 Quaternion Pose ColorRGBA Marker".split()
)


def pose_at(x: float, y: float, z: float, yaw: float) -> Any:
    return Pose(Point(x, y, z), Quaternion(0, 0, math.sin(yaw / 2), math.cos(yaw / 2)))


def stamped(stamp: Any, parent: str, child: str, pose: Reals) -> Any:
    numbers = _pose_transform(pose)
    transform = TYPES["Transform"](Vector3(*numbers[:3]), Quaternion(*numbers[3:]))
    return TYPES["TransformStamped"](Header(stamp, parent), child, transform)


def cloud_of(stamp: Any, points: Reals) -> Any:
    fields = [TYPES["PointField"](name, 4 * k, 7, 1) for k, name in enumerate("xyz")]
    data = np.ascontiguousarray(points, "<f4").view(np.uint8).ravel()
    is_dense = bool(np.isfinite(points).all())
    return TYPES["PointCloud2"](
        Header(stamp, POINTS), 1, len(points), fields, False, 12, len(data), data, is_dense
    )


def markers_of(stamp: Any, tracks: ScanTracks) -> Any:
    header, nothing = Header(stamp, TRACKS), np.empty(0, np.uint8)
    rest: tuple[Any, ...] = (
        TYPES["Duration"](0, 0),
        False,
        [],
        [],
        "",
        TYPES["CompressedImage"](header, "", nothing),
        [],
    )
    mesh = "", TYPES["MeshFile"]("", nothing), False

    def marker(
        space: str, number: int, kind: int, pose: Any, size: Any, colour: Any, text: str = ""
    ) -> Any:
        return Marker(
            header,
            space,
            number,
            kind,
            Marker.ADD,
            pose,
            Vector3(*size),
            colour,
            *rest,
            text,
            *mesh,
        )

    colours = {motion: Color(*(np.array(rgb) / 255), 0.6) for motion, rgb in COLOURS.items()}
    white = Color(1, 1, 1, 1)
    blank = marker("", 0, Marker.CUBE, pose_at(0, 0, 0, 0), (1, 1, 1), white)
    markers = [replace(blank, action=Marker.DELETEALL)]
    columns = tracks.id, tracks.motion, tracks.box, tracks.velocity
    for number, motion, box, (vx, vy) in zip(*(column.tolist() for column in columns), strict=True):
        x, y, z, dx, dy, dz, yaw = box
        size = max(dx, 0.01), max(dy, 0.01), max(dz, 0.01)  # RViz refuses a side of 0
        markers.append(
            marker(motion, number, Marker.CUBE, pose_at(x, y, z, yaw), size, colours[motion])
        )
        if motion == "moving":
            heading, arrow = pose_at(x, y, z, math.atan2(vy, vx)), (math.hypot(vx, vy), 0.2, 0.2)
            markers.append(
                marker("velocity", number, Marker.ARROW, heading, arrow, colours[motion])
            )
            above = pose_at(x, y, z + dz / 2 + 0.5, 0)
            markers.append(
                marker(
                    "id", number, Marker.TEXT_VIEW_FACING, above, (0, 0, 0.8), white, str(number)
                )
            )
    return TYPES["MarkerArray"](markers)


class McapWriter:
    def __init__(self, path: Path) -> None:
        self.path, self.folder = path, path.with_suffix("")
        self.bag = Writer(self.folder, version=8, storage_plugin=StoragePlugin.MCAP)
        self.bag.open()
        self.connections = [
            self.bag.add_connection(*topic, typestore=STORE) for topic in TOPICS.items()
        ]

    def add(self, frame: Frame, tracks: ScanTracks, pose: Reals | None) -> None:
        scan = frame.scan
        if not frame.has_clock or not 0 <= scan.time < 2**31:
            raise ValueError("an .mcap needs the scans' times, from 0 to 2^31 s; give `rate`")
        time = round(scan.time * 1e6) * 1000  # a float's further digits are noise
        stamp = Time(*divmod(time, 10**9))
        links = [
            (FIXED, TRACKS, pose),
            (TRACKS, POINTS, np.eye(4) if scan.mount is None else scan.mount),
        ]
        tf = TYPES["TFMessage"](
            [stamped(stamp, a, b, link) for a, b, link in links if link is not None]
        )
        messages = tf, cloud_of(stamp, scan.points), markers_of(stamp, tracks)
        for connection, message in zip(self.connections, messages, strict=True):
            self.bag.write(connection, time, STORE.serialize_cdr(message, connection.msgtype))

    def close(self) -> None:
        self.bag.close()
        next(self.folder.glob("*.mcap")).replace(self.path)  # it stands alone

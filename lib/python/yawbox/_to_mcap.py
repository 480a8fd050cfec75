"""Writes a replay as ROS 2 messages, for Foxglove and RViz."""

# rosbags makes its message classes at run time.
# ruff: noqa: ANN401

import math
import struct
from functools import lru_cache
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
    if name.startswith(("builtin", "geometry", "sensor", "std", "tf2"))
}
TOPICS = {
    "/tf": "tf2_msgs/msg/TFMessage",
    "/yawbox/points": "sensor_msgs/msg/PointCloud2",
    "/yawbox/tracks": "visualization_msgs/msg/MarkerArray",
}
# Frames of our own, so that the file can be played beside the bag that it was made from.
FIXED, TRACKS, POINTS = "yawbox_fixed", "yawbox_tracks", "yawbox_points"
Header, Time, Vector3, Quaternion = (TYPES[x] for x in ("Header", "Time", "Vector3", "Quaternion"))
ARROW, CUBE, TEXT, ADD, DELETEALL = 0, 1, 9, 0, 3  # Marker's types and actions
RGBA = {motion: (*(part / 255 for part in rgb), 0.6) for motion, rgb in COLOURS.items()}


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


@lru_cache(maxsize=16)
def string(text: str) -> bytes:
    return struct.pack(f"<I{len(text) // 4 * 4 + 4}s", len(text) + 1, text.encode())


def markers_of(stamp: Any, tracks: ScanTracks) -> bytes:
    """A MarkerArray in CDR. Made of rosbags' classes, it takes over half the tracking's time."""
    white = 1.0, 1.0, 1.0, 1.0
    markers: list[tuple[Any, ...]] = [("", 0, CUBE, DELETEALL, (0, 0, 0), 0, (1, 1, 1), white)]
    columns = tracks.id, tracks.motion, tracks.box, tracks.velocity
    for number, motion, box, (vx, vy) in zip(*(column.tolist() for column in columns), strict=True):
        x, y, z, dx, dy, dz, yaw = box
        size = max(dx, 0.01), max(dy, 0.01), max(dz, 0.01)  # RViz refuses a side of 0
        markers.append((motion, number, CUBE, ADD, (x, y, z), yaw, size, RGBA[motion]))
        if motion == "moving":
            way, arrow = math.atan2(vy, vx), (math.hypot(vx, vy), 0.2, 0.2)
            markers.append(("velocity", number, ARROW, ADD, (x, y, z), way, arrow, RGBA[motion]))
            markers.append(
                ("id", number, TEXT, ADD, (x, y, z + dz / 2 + 0.5), 0, (0, 0, 0.8), white)
            )

    header, empty = struct.pack("<iI", stamp.sec, stamp.nanosec) + string(TRACKS), string("")
    # The fields that stay empty: from lifetime to uv_coordinates, and those of a mesh.
    unused, mesh = bytes(20) + empty + bytes(8) + 2 * empty + bytes(8), 2 * empty + bytes(8)
    data = bytearray(struct.pack("<I", len(markers)))
    for space, number, kind, action, place, yaw, size, colour in markers:
        data += header + string(space) + struct.pack("<3i", number, kind, action)
        turn = 0, 0, math.sin(yaw / 2), math.cos(yaw / 2)
        data += bytes(-len(data) % 8) + struct.pack("<10d4f", *place, *turn, *size, *colour)
        data += unused + (string(str(number)) if kind == TEXT else empty) + mesh
    return b"\0\1\0\0" + data[:-3]  # little-endian, and with no padding at the end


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
        transforms, cloud, markers = self.connections
        for connection, message in (transforms, tf), (cloud, cloud_of(stamp, scan.points)):
            self.bag.write(connection, time, STORE.serialize_cdr(message, connection.msgtype))
        self.bag.write(markers, time, markers_of(stamp, tracks))

    def close(self) -> None:
        self.bag.close()
        next(self.folder.glob("*.mcap")).replace(self.path)  # it stands alone

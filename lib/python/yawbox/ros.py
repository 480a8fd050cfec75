"""Scans from ROS: from a live message with NumPy alone, and from a bag with the extra `ros`."""

# Messages are of rospy's, rclpy's or rosbags' own classes.
# ruff: noqa: ANN401

import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _tf
from ._api import _pose_matrix, find_ground, transform_points
from ._support import ArrayLike, Reals

if TYPE_CHECKING:
    from ._bags import Bag, Topic

__all__ = ["Scan", "points_of", "read_scans"]

_FLOATS = {7: "f4", 8: "f8"}  # PointField's FLOAT32 and FLOAT64
_UPRIGHT = 0.5  # the cosine of 60 degrees, by which a file's poses may tip z too
# The best first: odometry is smooth, and a map's frame jumps. It may be odom_combined or the like.
_FIXED_FRAMES = "odom", "map$", "world$", "camera_init$"


@dataclass(frozen=True, eq=False)
class Scan:
    """For `ScanTracker(mount=mount, sensor=sensor).update(points, time, pose)`."""

    time: float  # in seconds
    points: Reals  # (N, 3), in `frame`
    pose: Reals | None  # from the frame of the tracks to `fixed_frame`
    mount: Reals | None  # from `frame` to a level one on the floor
    sensor: Reals  # its position in `frame`
    frame: str = ""
    fixed_frame: str = ""
    number: int = 0  # its place among the topic's messages, from 0
    total: int = 0  # the number of those


def points_of(cloud: Any) -> Reals:
    """The (N, 3) measured points of a PointCloud2: none is NaN, infinite or (0, 0, 0)."""
    fields = {field.name.lower(): field for field in cloud.fields}
    if cloud.height * cloud.width == 0:
        return np.empty((0, 3), np.float32)
    if not all(name in fields and fields[name].datatype in _FLOATS for name in "xyz"):
        raise ValueError(f"the cloud has no x, y and z in floats among its fields {[*fields]}")
    # Many drivers leave row_step unset.
    steps = max(cloud.row_step, cloud.width * cloud.point_step), cloud.point_step
    axes = []
    for field in (fields[name] for name in "xyz"):
        dtype = np.dtype("<>"[bool(cloud.is_bigendian)] + _FLOATS[field.datatype])
        size = (cloud.height - 1) * steps[0] + cloud.width * cloud.point_step
        if field.offset + dtype.itemsize > cloud.point_step or size > len(cloud.data):
            raise ValueError("the cloud's data are shorter than its sizes and fields say")
        shape = cloud.height, cloud.width
        axis: Reals = np.ndarray(shape, dtype, cloud.data, field.offset, steps)
        axes.append(axis.astype(dtype.newbyteorder("=")).ravel())
    x, y, z = axes
    is_kept = np.isfinite(x) & np.isfinite(y) & np.isfinite(z) & ((x != 0) | (y != 0) | (z != 0))
    return np.stack(axes if is_kept.all() else [axis[is_kept] for axis in axes], axis=1)


def _choose_topic(bag: "Bag", path: Path, name: str | None) -> "Topic":
    clouds = [topic for topic in bag.counts if topic.holds_clouds and bag.counts[topic]]
    chosen = [each for each in clouds if not name or each.name.strip("/") == name.strip("/")]
    if len(chosen) == 1:
        return chosen[0]
    if bag.damage and not clouds:
        raise ValueError(bag.damage)
    types = " ".join(topic.type for topic in bag.counts).lower()
    if clouds:
        problem = f"has no clouds on {name}" if name else "has several topics of clouds"
        problem += "; give `topic` as one of"
    elif "custommsg" in types:
        problem = "has Livox's CustomMsg, so record with the driver's xfer_format 0; it has"
    elif "packet" in types or "velodynescan" in types:
        problem = "has raw packets, so play it through the driver and record the clouds; it has"
    else:
        problem = "has no PointCloud2 message; it has"
    listed = [f"{t.name} ({bag.counts[t]} of {t.type})" for t in sorted(clouds or bag.counts)]
    raise ValueError(f"{path}: {problem} {', '.join(listed) or 'no topic'}")


def _read_tf(bag: "Bag", clouds: "Topic") -> _tf.Buffer:
    """All of it comes first, since transforms may be recorded long after their clouds."""
    topics = [topic for topic in bag.counts if topic.holds_tf]
    # Robots in namespaces of their own may give their frames the same names.
    own = [each for each in topics if clouds.name.startswith(each.name.rpartition("/")[0] + "/")]
    buffer = _tf.Buffer()
    for topic, _, data in bag.records(own or topics):
        try:
            for stamped in topic.decode(data).transforms:
                buffer.add(stamped, topic.name.endswith("tf_static"))
        except ValueError as error:
            bag.damage = str(error)
    buffer.seal()
    return buffer


def _named(frames: list[str], *patterns: str) -> str | None:
    return next((frame for each in patterns for frame in frames if re.search(each, frame)), None)


def _is_fixed(frame: str) -> bool:
    return _named([frame], *_FIXED_FRAMES) is not None


def _robot_frame(tf: _tf.Buffer, frame: str) -> tuple[str, bool]:
    """That of the robot which took clouds in `frame`, and whether its name says that z is up."""
    # Another robot, or one beside a sensor on a pole, is joined only through a fixed frame.
    others = [up for up in tf.ancestors(frame)[1:] if _is_fixed(up)]
    own = [each for each in tf.tree(frame) if tf.fork(each, frame) not in others]
    if named := _named(own, "base_footprint$", "(^|/)base_link$"):
        return named, True
    # Parts have such names too, as velodyne_base_link has, so only the highest is a clue.
    names = ["base_link$", "body$", "base$"] if _is_fixed(frame) else ["base_link$"]
    part = _named(sorted(own, key=lambda each: len(tf.ancestors(each))), *names) or frame
    rigid = [up for up in tf.ancestors(part) if tf.is_rigid(up, part) and not _is_fixed(up)]
    root = [part, *rigid][-1]  # by REP 103, a robot's root has z up
    return root, root.endswith("base_link")


def _stands_on_floor(points: Reals, sensor: Reals) -> bool:
    """Whether the points show a floor at z = 0, about as closely as a mount must be right."""
    tolerance, near, least_share = 0.04, 10, 0.2  # metres, metres, of the ground's near points
    with suppress(ValueError):
        is_ground = find_ground(points, mount=np.eye(4), sensor=sensor).is_ground
        x, y, z = points[is_ground].T
        z = z[np.hypot(x, y) < near]
        is_seen = len(z) > 0.02 * len(is_ground)  # more than the feet of walls
        return bool(
            is_seen and abs(np.median(z)) < tolerance and np.mean(abs(z) < tolerance) > least_share
        )
    return False


class _Rig:
    """What tf says of one sensor: the frame of its tracks, and where that frame is."""

    def __init__(self, tf: _tf.Buffer, first: Scan, fixed: str | None) -> None:
        self.tf, self.frame, self.mount, self.sensor = tf, first.frame, first.mount, first.sensor
        tree = tf.tree(self.frame)
        if fixed and fixed not in tree:
            raise ValueError(f"`fixed_frame` must be one of the clouds' tf tree: {', '.join(tree)}")
        self.body, named = _robot_frame(tf, self.frame)

        above = tf.ancestors(self.body)[1:]
        moving = [up for up in above if not tf.is_rigid(up, self.body) and "base_" not in up]
        self.fixed = fixed or _named(moving, *_FIXED_FRAMES) or (moving[-1] if moving else "")

        pose = tf.look_up(self.fixed, self.body, first.time) if self.fixed else None
        is_tipped = not named and pose is not None and pose[2, 2] < _UPRIGHT  # as an IMU may be
        if self.mount is not None or is_tipped:
            self.body = self.frame
            return
        # By REP 120 base_footprint is on the floor. Of any other frame only the scan can tell.
        mount, is_footprint = self._in_body(first), self.body.endswith("base_footprint")
        is_bolted = self.body != self.frame and tf.is_rigid(self.body, self.frame)
        is_in_odom = not is_bolted and self.frame in above  # where a sensor has no lasting place
        sensor = first.sensor if is_in_odom else transform_points(first.sensor, mount)
        is_low = is_footprint or _stands_on_floor(transform_points(first.points, mount), sensor)
        if is_bolted and is_low:
            self.mount, self.body = mount, self.frame
            return
        self.mount, self.sensor = np.eye(4) if is_low else None, sensor
        if named and not is_bolted and not self.sensor.any():
            advice = "if the sensor is elsewhere, give `sensor`, or some movers will be missed"
            warnings.warn(
                f"the clouds are taken as seen from '{self.body}'; {advice}", stacklevel=3
            )

    def _in_body(self, scan: Scan) -> Reals:
        if (pose := self.tf.look_up(self.body, self.frame, scan.time)) is None:
            raise LookupError(f"tf does not place '{self.frame}' in '{self.body}' at its time")
        return pose

    def place(self, scan: Scan) -> Scan:
        if scan.frame != self.frame:
            raise LookupError(f"it is in '{scan.frame}', but the first cloud in '{self.frame}'")
        if self.body != self.frame:
            scan = replace(scan, points=transform_points(scan.points, self._in_body(scan)))
        pose = self.tf.look_up(self.fixed, self.body, scan.time) if self.fixed else None
        if pose is not None and self.mount is not None:
            pose = pose @ np.linalg.inv(self.mount)
        if pose is not None and pose[2, 2] < _UPRIGHT:
            pose = None
        return replace(
            scan,
            pose=pose,
            mount=self.mount,
            sensor=self.sensor,
            frame=self.body,
            fixed_frame=self.fixed,
        )


def _raise(fault: ValueError) -> None:
    raise fault


def read_scans(
    bag: str | os.PathLike[str],
    topic: str | None = None,
    fixed_frame: str | None = None,
    *,
    mount: ArrayLike | None = None,
    sensor: ArrayLike = (0, 0, 0),
    on_fault: Callable[[ValueError], object] = _raise,
) -> Iterator[Scan]:
    """Yields the clouds of a .bag, a rosbag2 folder, a .db3 or an .mcap, one at a time.

    `mount` and `sensor` are as for `detect_objects`, of the clouds' own frame. A cloud that is of
    no use raises ValueError, or is left out if `on_fault` takes the error. A damaged bag raises it
    after the scans that could be read. What is merely in doubt gives a warning.
    """
    from ._bags import Bag

    path, rig, last = Path(bag), None, -np.inf
    given = None if mount is None else _pose_matrix(mount), np.asarray(sensor, float)
    doubts: Counter[str] = Counter()
    with Bag(path) as source:
        clouds = _choose_topic(source, path, topic)
        tf, total = _read_tf(source, clouds), source.counts[clouds]
        for number, (_, recorded, data) in enumerate(source.records([clouds])):
            try:
                cloud = clouds.decode(data)
                stamp, points = _tf.seconds(cloud.header.stamp), points_of(cloud)
                if len(points) == 0:
                    raise ValueError("it holds no measured point")
            except ValueError as error:
                on_fault(ValueError(f"{path}: cloud {number}: {error}"))
                continue
            time, frame = stamp or recorded * 1e-9, cloud.header.frame_id.lstrip("/")
            scan = Scan(time, points, None, *given, frame, "", number, total)
            try:
                rig = rig or _Rig(tf, scan, fixed_frame and fixed_frame.lstrip("/"))
                scan = rig.place(scan)
            except LookupError as error:
                on_fault(ValueError(f"{path}: cloud {number}: {error}"))
                continue
            doubts["have a stamp of zero, so their record time is used"] += stamp == 0
            doubts["repeat the last one's stamp, so their motion is unknown"] += time == last
            doubts["are older than the last one, so tracking starts anew"] += time < last
            if rig.fixed and scan.pose is None:
                doubts[f"have no upright pose in '{rig.fixed}', so the scans must show it"] += 1
            last = time
            yield scan
    for doubt, count in (+doubts).items():
        warnings.warn(f"{path}: {count} of {total} clouds {doubt}", stacklevel=2)
    if source.damage:
        raise ValueError(source.damage)

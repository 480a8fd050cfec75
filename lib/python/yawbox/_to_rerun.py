"""Writes a replay for the Rerun viewer."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rerun as rr
import rerun.blueprint as layout

from ._api import ScanTracks
from ._replay import COLOURS, Frame
from ._support import Reals

BATCH = 50  # scans whose tracks are sent together, since each call costs far more than its boxes
NEAR = 1e4  # metres from the origin within which float32 holds millimetres


class RerunWriter:
    def __init__(self, path: Path) -> None:
        self.stream = rr.RecordingStream("yawbox")
        # The view rides with the robot, which would soon drive out of a fixed one.
        eye = layout.EyeControls3D(position=(-20, 0, 16), look_target=(10, 0, 0), eye_up=(0, 0, 1))
        view = layout.Spatial3DView(
            origin="world/robot", eye_controls=eye, background=(16, 18, 22), line_grid=False
        )
        self.stream.save(path, layout.Blueprint(view, collapse_panels=True))
        style = partial(self.stream.log, static=True)
        style("world", rr.ViewCoordinates.RIGHT_HAND_Z_UP)
        style("world/robot/points", rr.Points3D.from_fields(colors=(200, 205, 210), radii=-0.8))
        style(
            "world/robot/velocities", rr.Arrows3D.from_fields(colors=COLOURS["moving"], radii=0.08)
        )
        for motion, colour in COLOURS.items():
            look = rr.Boxes3D.from_fields(colors=colour, show_labels=motion == "moving")
            style(f"world/robot/tracks/{motion}", look)
        self.origin: Reals | None = None
        self.waiting: list[tuple[int, float, ScanTracks, Reals | None]] = []
        self.has_clock = self.has_mount = False

    def add(self, frame: Frame, tracks: ScanTracks, pose: Reals | None) -> None:
        scan, self.has_clock = frame.scan, frame.has_clock
        self.stream.set_time("scan", sequence=scan.number)
        if frame.has_clock:
            self.stream.set_time("time", timestamp=scan.time)
        if scan.mount is not None and not self.has_mount:
            mount = rr.Transform3D(translation=scan.mount[:3, 3], mat3x3=scan.mount[:3, :3])
            self.stream.log("world/robot/points", mount, static=True)
            self.has_mount = True
        self.stream.log("world/robot/points", rr.Points3D(scan.points))
        if pose is not None:
            # Rerun has only float32, which is too coarse for UTM. Such poses may start late.
            if self.origin is None or abs(pose - self.origin).max() > NEAR:
                self.origin = np.pad(pose[:3, 3:], ((0, 1), (3, 0)))
            pose = pose - self.origin
        self.waiting.append((scan.number, scan.time, tracks, pose))
        if len(self.waiting) == BATCH:
            self.send_tracks()

    def send_tracks(self) -> None:
        numbers, times, scans, poses = zip(*self.waiting, strict=True)
        self.waiting = []

        def send(entity: str, columns: rr.ComponentColumnList, kept: Any = ...) -> None:  # noqa: ANN401
            clocks = [rr.TimeColumn("scan", sequence=np.array(numbers)[kept])]
            if self.has_clock:
                clocks.append(rr.TimeColumn("time", timestamp=np.array(times)[kept]))
            self.stream.send_columns(entity, clocks, columns)

        if kept := [k for k, pose in enumerate(poses) if pose is not None]:
            known = np.array([poses[k] for k in kept])
            moves = rr.Transform3D.columns(translation=known[:, :3, 3], mat3x3=known[:, :3, :3])
            send("world/robot", moves, kept)
        ids, motions, boxes, velocities = (
            np.concatenate([getattr(tracks, name) for tracks in scans])
            for name in ("id", "motion", "box", "velocity")
        )
        turns = np.zeros((len(boxes), 4))
        turns[:, 2], turns[:, 3] = np.sin(boxes[:, 6] / 2), np.cos(boxes[:, 6] / 2)
        for motion in COLOURS:
            rows = motions == motion
            counts = [np.count_nonzero(tracks.motion == motion) for tracks in scans]
            drawn = rr.Boxes3D.columns(
                centers=boxes[rows, :3],
                half_sizes=boxes[rows, 3:6] / 2,
                quaternions=turns[rows],
                labels=ids[rows].astype(str).tolist(),
            )
            send(f"world/robot/tracks/{motion}", drawn.partition(counts))
            if motion == "moving" and self.has_clock:
                ways = np.pad(velocities[rows], ((0, 0), (0, 1)))  # in a second
                arrows = rr.Arrows3D.columns(origins=boxes[rows, :3], vectors=ways)
                send("world/robot/velocities", arrows.partition(counts))

    def close(self) -> None:
        if self.waiting:
            self.send_tracks()
        self.stream.flush()
        self.stream.disconnect()

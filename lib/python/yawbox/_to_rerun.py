"""Writes a replay for the Rerun viewer."""

from functools import partial
from pathlib import Path

import numpy as np
import rerun as rr
import rerun.blueprint as layout

from ._api import ScanTracks
from ._replay import COLOURS, Frame
from ._support import Reals


def transform(pose: Reals) -> rr.Transform3D:
    return rr.Transform3D(translation=pose[:3, 3], mat3x3=pose[:3, :3])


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

    def add(self, frame: Frame, tracks: ScanTracks, pose: Reals | None) -> None:
        scan, log = frame.scan, self.stream.log
        self.stream.set_time("scan", sequence=scan.number)
        if frame.has_clock:
            self.stream.set_time("time", timestamp=scan.time)
        if pose is not None:
            # Rerun has only float32, which is too coarse for UTM.
            if self.origin is None:
                self.origin = np.pad(pose[:3, 3:], ((0, 1), (3, 0)))
            log("world/robot", transform(pose - self.origin))
        if scan.mount is not None:
            log("world/robot/points", transform(scan.mount))
        log("world/robot/points", rr.Points3D(scan.points))

        boxes, ids = tracks.box, tracks.id.astype(str)
        turns = np.zeros((len(boxes), 4))
        turns[:, 2], turns[:, 3] = np.sin(boxes[:, 6] / 2), np.cos(boxes[:, 6] / 2)
        for motion in COLOURS:
            rows = tracks.motion == motion
            drawn = rr.Boxes3D(
                centers=boxes[rows, :3],
                sizes=boxes[rows, 3:6],
                quaternions=turns[rows],
                labels=ids[rows].tolist(),
            )
            log(f"world/robot/tracks/{motion}", drawn)
        if frame.has_clock:
            rows = tracks.motion == "moving"
            ways = np.pad(tracks.velocity[rows], ((0, 0), (0, 1)))  # in a second
            log("world/robot/velocities", rr.Arrows3D(origins=boxes[rows, :3], vectors=ways))

    def close(self) -> None:
        self.stream.flush()
        self.stream.disconnect()

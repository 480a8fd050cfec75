"""A whole recording's tf, to be looked up at any time. Times are in seconds."""

import math
from array import array
from typing import Any

import numpy as np

from ._api import _pose_between
from ._support import Reals

MAX_GAP = 2.5  # seconds that are interpolated across, as in a file of poses


def seconds(stamp: Any) -> float:  # noqa: ANN401
    return float(stamp.sec + stamp.nanosec * 1e-9)


class Buffer:
    """Give it all transforms, and then `seal` it."""

    def __init__(self) -> None:
        # Rows of (time, x, y, z, qx, qy, qz, qw).
        self._given: dict[tuple[str, str], array[float]] = {}
        self._rows: dict[str, Reals] = {}
        self._rigid: dict[str, Reals] = {}
        self._parents: dict[str, str] = {}

    def add(self, stamped: Any, is_static: bool) -> None:  # noqa: ANN401
        """Takes a TransformStamped. Like tf2, it ignores one that is no rigid motion."""
        child, parent = stamped.child_frame_id.lstrip("/"), stamped.header.frame_id.lstrip("/")
        t, q = stamped.transform.translation, stamped.transform.rotation
        is_valid = math.isfinite(t.x + t.y + t.z) and abs(math.hypot(q.x, q.y, q.z, q.w) - 1) < 0.01
        if is_valid and child and parent and child != parent:
            time = math.inf if is_static else seconds(stamped.header.stamp)
            row = time, t.x, t.y, t.z, q.x, q.y, q.z, q.w
            self._given.setdefault((child, parent), array("d")).extend(row)

    def seal(self) -> None:
        # Of a frame with several parents, the one that it mostly has comes last, and so counts.
        for (child, parent), values in sorted(self._given.items(), key=lambda item: len(item[1])):
            rows = np.frombuffer(values).reshape(-1, 8)
            rows = np.asfortranarray(rows[np.argsort(rows[:, 0], kind="stable")])
            self._rows[child], self._parents[child] = rows, parent
            self._rigid.pop(child, None)
            # Fixed joints are often repeated on /tf. Only odometry says so that a robot stands.
            is_constant = (rows[:, 1:] == rows[0, 1:]).all() and "odom" not in parent
            if is_constant or rows[-1, 0] == math.inf:
                self._rigid[child] = _pose_between(rows[-1, 1:], rows[-1, 1:], 0)

    def ancestors(self, frame: str) -> list[str]:
        """From the frame itself to its root."""
        chain = [frame]
        while chain[-1] in self._parents and self._parents[chain[-1]] not in chain:
            chain.append(self._parents[chain[-1]])
        return chain

    def fork(self, a: str, b: str) -> str:
        """The nearest common ancestor of two connected frames."""
        return next(frame for frame in self.ancestors(a) if frame in self.ancestors(b))

    def _links(self, target: str, source: str) -> tuple[list[str], list[str]]:
        """The frames from each up to their fork, without it."""
        down, up, fork = self.ancestors(target), self.ancestors(source), self.fork(source, target)
        return down[: down.index(fork)], up[: up.index(fork)]

    def tree(self, frame: str) -> list[str]:
        """All frames that are connected to this one, the nearest first."""
        root = self.ancestors(frame)[-1]
        others = [other for other in self._parents if root in self.ancestors(other)]
        frames = dict.fromkeys([root, *others])
        return sorted(frames, key=lambda other: sum(map(len, self._links(other, frame))))

    def is_rigid(self, target: str, source: str) -> bool:
        return all(link in self._rigid for links in self._links(target, source) for link in links)

    def _link(self, child: str, time: float) -> Reals | None:
        if child in self._rigid:
            return self._rigid[child]
        rows = self._rows[child]
        after = int(np.searchsorted(rows[:, 0], time))
        if after < len(rows) and rows[after, 0] == time:
            return _pose_between(rows[after, 1:], rows[after, 1:], 0)
        if after in (0, len(rows)) or (gap := rows[after, 0] - rows[after - 1, 0]) > MAX_GAP:
            return None
        start, end = rows[after - 1], rows[after]
        return _pose_between(start[1:], end[1:], (time - start[0]) / gap)

    def look_up(self, target: str, source: str, time: float) -> Reals | None:
        """From `source` to `target`, which must be connected. None if tf has no such time."""
        poses: list[Reals] = [np.eye(4), np.eye(4)]
        for side, links in enumerate(self._links(target, source)):
            for child in links:
                if (link := self._link(child, time)) is None:
                    return None
                poses[side] = link @ poses[side]
        return np.linalg.solve(poses[0], poses[1])

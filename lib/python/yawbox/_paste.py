"""`PasteBoxes`, whose random stream has to survive pickling and to split between processes."""

import operator
import os
import secrets
import sys
import threading
from collections.abc import Mapping

import numpy as np

from ._api import ObjectDatabase, Scene, Workspace, _paste
from ._support import Fields, Integers

_stream_lock = threading.Lock()
os.register_at_fork(
    before=_stream_lock.acquire,
    after_in_parent=_stream_lock.release,
    after_in_child=_stream_lock.release,
)


def _loader_worker_seed() -> int | None:
    """What PyTorch's data loader gave this worker for this epoch, if this is such a worker."""
    data = sys.modules.get("torch.utils.data")
    worker = data.get_worker_info() if data else None
    return worker.seed if worker else None


class PasteBoxes:
    """Adds stored objects to scenes, each at the place and yaw of its own box.

    For each label of `num_samples` in turn it draws the missing number of objects, and rejects
    those that overlap another box. Points inside the accepted boxes are deleted.

    With a seed the draws repeat, and a copy or a pickle goes on where the original was. Without
    one, each process draws differently. Each worker of a PyTorch data loader gets a stream of its
    own in each epoch, seeded or not; for other workers, call `set_random_state`.
    """

    def __init__(
        self,
        objects: ObjectDatabase,
        num_samples: Mapping[int, int],
        *,
        count_existing: bool = True,
        seed: int | None = None,
    ) -> None:
        self.objects = objects
        self.num_samples = dict(num_samples)
        self.count_existing = count_existing
        self.pasted: Integers = np.empty(0, np.int64)  # the objects that the last call added
        self.set_random_state(seed)
        # With nothing to draw, this only checks the arguments.
        targets = [(label, min(count, 0)) for label, count in self.num_samples.items()]
        _paste(Scene(), objects, targets, count_existing, 0)

    def set_random_state(self, seed: int | None = None) -> "PasteBoxes":
        """Starts the stream of that seed, or else an unpredictable one. Returns this object."""
        if seed is not None and not 0 <= operator.index(seed) < 2**64:
            raise ValueError(f"PasteBoxes: seed must be from 0 to 2**64 - 1, but is {seed}")
        with _stream_lock:
            self.seed = seed
            self._calls = 0
        return self

    def __call__(self, scene: Scene | Fields, *, workspace: Workspace | None = None) -> Scene:
        """A new scene, with the objects' points before its own and their boxes after."""
        targets = self.num_samples.items()
        result, self.pasted = _paste(
            scene,
            self.objects,
            targets,
            self.count_existing,
            self._next_seed(),
            workspace=workspace,
        )
        return result

    def _next_seed(self) -> int:
        with _stream_lock:
            call = self._calls
            self._calls += 1
        worker_seed = _loader_worker_seed()
        if worker_seed is None and self.seed is None:
            return secrets.randbits(64)
        if worker_seed is None and call == 0 and self.seed is not None:
            return self.seed  # the draws of the C++ class and of the command
        key = (call,) if worker_seed is None else (call, worker_seed)
        sequence = np.random.SeedSequence(self.seed or 0, spawn_key=key)
        return int(sequence.generate_state(1, np.uint64)[0])

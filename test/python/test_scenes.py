"""Scenes, their transforms, and the random stream of PasteBoxes."""

import copy
import dataclasses
import mmap
import multiprocessing
import pickle
import resource
import sys
import types
from pathlib import Path

import numpy as np
import pytest
import yawbox


@pytest.fixture
def scene(cars, rng):
    """Forty cars in a row, with ten points in each."""
    boxes = cars(40)
    boxes[:, 0] += 20 * np.arange(40)
    points = boxes[:, :3].repeat(10, axis=0) + rng.uniform(-0.5, 0.5, (400, 3)).astype(np.float32)
    return yawbox.Scene(
        points,
        boxes,
        np.arange(40) % 2,
        label_names=["car", "van"],
        point_columns={"ring": np.arange(400, dtype=np.uint16), "time": rng.random(400)},
        box_columns={"velocity": np.ones((40, 2), np.float32), "ignore_mask": boxes[:, 1] > 0},
    )


@pytest.fixture
def paste(scene):
    return yawbox.PasteBoxes(yawbox.cut_boxes(scene), {0: 5, 1: 3}, seed=7)


def draws(paste):
    paste(yawbox.Scene(label_names=["car", "van"]))
    return tuple(paste.pasted)


def test_a_scene_keeps_its_columns(scene):
    same = yawbox.scale_scene(scene, 1)
    assert same == scene == pickle.loads(pickle.dumps(same)) != yawbox.scale_scene(scene, 2)
    assert same.point_columns["time"].dtype == np.float64
    assert same.box_columns["ignore_mask"].dtype == bool
    assert same.label("van") == 1


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


def test_points_that_a_transform_leaves_alone_are_not_copied(cars):
    points = np.ones((4_000_000, 3), np.float32)  # too large for the heap to have them to spare
    ids = np.zeros(len(points), np.int32)
    fit = yawbox.InstanceToBox("id", "id")
    scene = yawbox.Scene(points, cars(2), [0, 1], point_columns={"colour": points, "id": ids})
    workspace = yawbox.Workspace()
    fit(scene, workspace=workspace)  # fills the scratch memory
    before = resident_bytes()
    results = [
        fit(scene, workspace=workspace),
        yawbox.RelabelBoxes(mapping={1: 0})(scene),
        scene.select_boxes([0]),
    ]
    assert resident_bytes() - before < points.nbytes / 2
    scene = results.pop()
    del results
    faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    assert scene.positions.shape == scene.point_columns["colour"].shape == points.shape
    assert resource.getrusage(resource.RUSAGE_SELF).ru_minflt - faults < 20  # two copies have 46


@pytest.mark.parametrize("is_read_before", [False, True])
@pytest.mark.parametrize("written", [0, 1, 2])
def test_no_write_reaches_another_scene(scene, is_read_before, written):
    expected = copy.deepcopy(scene)
    first = yawbox.Scene(**dict(scene))
    scene.positions[:] = scene.point_columns["time"][:] = 0
    if is_read_before:
        assert first == expected
    objects = yawbox.ObjectDatabase(first, np.arange(1, 41) * 10)
    scenes = [first, first.select_boxes(range(40)), objects.contents]
    changed = scenes.pop(written)
    changed.positions += 1
    changed.point_columns["time"][:] = 2
    assert scenes == [expected] * 2 and objects.contents == expected
    assert yawbox.scale_scene(changed, 1).point_columns["time"].min() == 2


def test_a_scene_can_be_subclassed(scene):
    @dataclasses.dataclass(eq=False, slots=True)
    class Frame(yawbox.Scene):
        token: str = ""

    frame = Frame(**dict(scene), token="a")
    assert np.array_equal(frame.positions, scene.positions)
    assert (
        yawbox.scale_scene(frame, 1) == scene == dataclasses.replace(yawbox.scale_scene(scene, 1))
    )


def test_rows_that_fall_out_of_line_are_refused(scene):
    with pytest.raises(ValueError, match="labels"):
        yawbox.Scene(scene.positions, scene.boxes, [0])
    scene.positions = scene.positions[:5]
    with pytest.raises(ValueError, match="ring"):
        yawbox.mirror_scene(scene)


def test_rows_are_selected_by_number_or_by_mask(scene):
    vans = scene.select_boxes(scene.labels == 1)
    assert vans == scene.select_boxes(range(1, 40, 2))
    assert np.array_equal(vans.boxes, scene.boxes[1::2])
    assert len(yawbox.Scene.concatenate([vans, scene.select_points([3])]).positions) == 401
    with pytest.raises(ValueError, match="40"):
        scene.select_boxes([40])
    with pytest.raises(ValueError, match="a mask of 2 entries for 40 rows"):
        scene.select_boxes([True, False])


def test_a_scene_moves_as_its_points_and_boxes_do(scene):
    pose = yawbox.level_pose(1, 2, 3, np.pi / 2)
    moved = yawbox.transform_scene(scene, pose)
    assert np.array_equal(moved.boxes, yawbox.transform_boxes(scene.boxes, pose))
    assert np.allclose(moved.positions, scene.positions @ pose[:3, :3].T + pose[:3, 3])
    assert np.allclose(moved.box_columns["velocity"], [-1, 1])
    assert np.array_equal(yawbox.mirror_scene(scene, "front_back").boxes[:, 0], -scene.boxes[:, 0])


def test_transforms_can_be_pickled():
    for transform in (yawbox.RelabelBoxes.kitti_hard(), yawbox.InstanceToBox(ignore_index=3)):
        assert pickle.loads(pickle.dumps(transform)) == transform


def test_a_database_survives_a_file_and_a_pickle(scene, tmp_path, root):
    objects = yawbox.cut_boxes(scene, keys=["ring"])
    yawbox.write_objects(objects, tmp_path / "objects.db")
    for other in (yawbox.read_objects(tmp_path / "objects.db"), copy.deepcopy(objects)):
        assert other.contents == objects.contents and np.array_equal(other.ends, objects.ends)
    assert len(yawbox.ObjectDatabase.concatenate([objects, objects.select([1, 2])])) == 42
    assert len(objects.with_min_points(11)) == 0
    assert len(yawbox.read_objects(root / "test/data/objects_v1.db")) > 0


def test_a_pickled_paste_goes_on_where_it_was(paste):
    first = draws(paste)
    twin = pickle.loads(pickle.dumps(paste))
    later = [draws(paste) for _ in range(3)]
    assert [draws(twin) for _ in range(3)] == later
    assert len({first, *later}) == 4 and len(first) == 8
    assert draws(paste.set_random_state(7)) == first != draws(paste.set_random_state(8))


def test_a_bad_target_is_refused_at_once(paste):
    with pytest.raises(ValueError, match="must be at least 0, but is -1"):
        yawbox.PasteBoxes(paste.objects, {0: -1})


def test_processes_draw_differently_without_a_seed(paste):
    paste.set_random_state(None)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert len(set(pool.map(draws, [paste] * 3, chunksize=1))) == 3


def test_each_loader_worker_has_its_own_repeatable_stream(paste, monkeypatch):
    def in_worker(seed):
        loader = types.SimpleNamespace(get_worker_info=lambda: types.SimpleNamespace(seed=seed))
        monkeypatch.setitem(sys.modules, "torch.utils.data", loader)
        return draws(copy.copy(paste))

    assert in_worker(100) == in_worker(100) != in_worker(101)

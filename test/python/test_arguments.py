"""What goes in and comes out: layouts, types, errors, lifetimes and threads."""

import array
import contextlib
import gc
import inspect
import pickle
import re
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
import yawbox

BOX = [0, 0, 0, 4, 2, 1, 0]


class DLPackOnly:
    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


def unaligned(values):
    records = np.zeros(len(values), [("flag", "u1"), ("row", values.dtype, values.shape[1])])
    records["row"] = values
    return records["row"]


IN_PLACE = {
    "packed": lambda x: x,
    "by column": np.asfortranarray,
    "backwards": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "every other": lambda x: np.repeat(np.repeat(x, 2, 0), 2, 1)[::2, ::2],
    "read-only": read_only,
    "unaligned": unaligned,
    "buffer": memoryview,
    "DLPack": DLPackOnly,
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("layout", IN_PLACE)
def test_any_layout_is_read_in_place(cars, rng, layout, dtype):
    boxes, points = cars(9).astype(dtype), rng.uniform(-5, 5, (50_000, 3)).astype(dtype)
    expected = yawbox.count_points_in_boxes(points, boxes)
    arguments = IN_PLACE[layout](points), IN_PLACE[layout](boxes)
    tracemalloc.start()
    counts = yawbox.count_points_in_boxes(*arguments)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert expected.min() > 0 and np.array_equal(counts, expected)
    assert peak < points.nbytes / 10
    assert yawbox.box_corners(arguments[1]).dtype == dtype


def test_other_inputs_are_converted(cars):
    boxes = cars(5).astype(np.float64)
    expected = yawbox.boxes_iou3d(boxes, boxes)
    for other in (boxes.tolist(), list(boxes), boxes.astype(">f8"), np.ma.array(boxes)):
        assert np.array_equal(yawbox.boxes_iou3d(other, boxes), expected)
    assert yawbox.boxes_iou3d(array.array("f", BOX), np.float16(BOX)).dtype == np.float32
    assert yawbox.boxes_iou3d(np.broadcast_to(BOX, (3, 7)), BOX).tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    "values",
    [[1, 2], (1, 2.5), [[1, 2], (3, 4)], [[1.5], [2]], [True, 2], [2**63, 1], [1, np.float32(2)]],
)
def test_a_list_is_read_as_numpy_reads_it(values):
    def read(column):
        try:
            return yawbox.Scene(np.zeros((2, 3)), point_columns={"a": column}).point_columns["a"]
        except ValueError as error:
            return np.array(str(error))

    ours, theirs = read(values), read(np.array(values))
    assert ours.dtype == theirs.dtype and np.array_equal(ours, theirs)


@pytest.mark.parametrize("step", [1, -2])
def test_int64_labels_fit_up_to_the_ends_of_int32(step):
    def kept(*labels):
        strided = np.array(labels).repeat(abs(step))[::step]
        return len(yawbox.nms3d([BOX] * 3, [1, 2, 3], 0.5, labels=strided))

    assert kept(-(2**31), 2**31 - 1, 2**31 - 1) == 2
    for label in (2**31, -(2**31) - 1, -(2**63)):
        with pytest.raises(ValueError, match=f"{label} does not fit int32"):
            kept(0, label, 0)


def test_an_iterator_outlasts_the_change_to_float64():
    record = yawbox.box_matches({"boxes": [BOX], "scores": [1]}, {"boxes": [BOX]})
    assert record.pred_iou.dtype == np.float64
    scores = yawbox.box_average_precision(iter([record]), average="none", class_names=iter("a"))
    assert scores == {"a": 1}


@pytest.mark.skipif(
    not Path("/sys/kernel/mm/transparent_hugepage").exists(), reason="no such pages"
)
def test_a_large_result_asks_for_huge_pages(cars):
    boxes = cars(3000, 500)
    result = yawbox.boxes_iou_bev(boxes, boxes)
    maps = Path("/proc/self/smaps").read_text()
    found = re.findall(r"^(\w+)-(\w+) .*?^VmFlags:(.*?)$", maps, re.MULTILINE | re.DOTALL)
    middle = result.ctypes.data + result.nbytes // 2  # the ends do not fill a huge page
    [flags] = [x for low, end, x in found if int(low, 16) <= middle < int(end, 16)]
    assert "hg" in flags.split()


TAKES_ONE_BOX = {
    "complete_box": lambda box: yawbox.complete_box(box).completed,
    "BoxFilter.update": lambda box: yawbox.BoxFilter().update(0, box).box,
    "Tracker.update": lambda box: yawbox.Tracker(min_confidence=0).update([box], 0).box,
    "align_heading": lambda box: yawbox.align_heading(box, 3),
    "axis_aligned_bounds": yawbox.axis_aligned_bounds,
    "distances_to_box": lambda box: yawbox.distances_to_box([BOX], box),
    "observe_box": lambda box: yawbox.observe_box([[9, 5, -1]], box).box,
    "points_in_boxes": lambda box: yawbox.points_in_boxes([[9, 5, -1], [0, 0, 0]], box),
    "robot": lambda box: yawbox.cluster_points([[9, 5, -1], [3, 0, 0]], robot=box, min_points=1),
}


@pytest.mark.parametrize("name", TAKES_ONE_BOX)
def test_a_pandas_row_is_a_box(name):
    box, columns = [10, 5, -1, 4, 2, 1.5, 0.25], ["x", "y", "z", "dx", "dy", "dz", "yaw"]
    table = pd.DataFrame([box], columns=columns)
    expected = TAKES_ONE_BOX[name](box)
    assert expected.size > 0
    for row in (table.iloc[0], table.assign(label="Car").iloc[0][columns]):
        assert np.array_equal(TAKES_ONE_BOX[name](row), expected)


def test_any_mapping_serves_as_a_record():
    seen = yawbox.observe_box([[2, 0, 0]], BOX)
    assert yawbox.complete_box(MappingProxyType(dict(seen))) == yawbox.complete_box(seen)
    for model in (yawbox.presets.mmdet3d_second_kitti(), yawbox.presets.autoware_centerpoint()):
        assert yawbox.class_names(map(dict, model)) == yawbox.class_names(model) != []
    with pytest.raises(ValueError, match="AnchorHead.*'clases'"):
        yawbox.class_names({"rotations": [0], "clases": []})


def test_an_enumeration_takes_the_commands_spelling_too(cars):
    boxes = cars(9)
    solids = yawbox.boxes_iou3d(boxes, BOX)
    for name in ("3d", "iou3d", "box3d"):
        assert np.array_equal(yawbox.measure_boxes(boxes, BOX, name), solids)
    fits = [yawbox.fit_box(boxes[:, :3], method=name) for name in ("min-area", "min_area")]
    assert np.array_equal(*fits)


def test_one_float64_argument_makes_the_call_float64(cars):
    boxes = cars(1).repeat(2, axis=0)
    assert yawbox.boxes_iou_bev(boxes, boxes.astype(np.float64)).dtype == np.float64
    assert yawbox.nms3d(boxes, [1, 1 + 1e-12], 0.5).tolist() == [1]
    far = np.add([BOX, BOX], [[1e9, 0, 0, 0, 0, 0, 0], [1e9 + 2, 0, 0, 0, 0, 0, 0]])
    assert yawbox.boxes_iou_bev(*far) == pytest.approx(1 / 3)


def test_what_is_float32_alone_refuses_to_round(tmp_path):
    with pytest.raises(ValueError, match=r"Scene: positions: 0.1 does not fit float32; to round"):
        yawbox.Scene([[0.1, 0, 0]])
    with pytest.raises(ValueError, match="does not fit float32"):
        yawbox.write_scan(np.full((1, 4), 0.1), tmp_path / "scan.bin")
    assert yawbox.scale_scene(yawbox.Scene([[0.5, 0, 0], [np.nan] * 3]), 2).positions[0, 0] == 1


def test_shapes(cars):
    boxes = cars(6)
    assert yawbox.boxes_iou_bev(boxes[0], boxes[0]) == 1
    assert np.isscalar(yawbox.boxes_iou_bev(boxes[0], boxes[1]))
    assert yawbox.boxes_iou_bev(boxes[0], boxes).shape == (6,)
    assert yawbox.boxes_iou_bev([], boxes).shape == (0, 6)
    assert yawbox.points_in_boxes(boxes[:, :3], boxes[0]).shape == (6,)
    assert yawbox.box_corners(boxes[0]).shape == (8, 3)
    assert yawbox.nms3d([], [], 0.5).shape == (0,)
    assert yawbox.limit_period(np.zeros((2, 0, 3))).shape == (2, 0, 3)
    nested = boxes.reshape(2, 3, 7).transpose(1, 0, 2)
    assert np.array_equal(yawbox.box_corners(nested)[2, 1], yawbox.box_corners(boxes[5]))
    decoded = yawbox.decode_box_residuals(np.zeros((4, 6, 7), np.float32), boxes)
    assert np.array_equal(decoded, np.broadcast_to(boxes, (4, 6, 7)))


def nms(**options):
    return lambda: yawbox.nms3d([BOX, BOX], [1, 2], 0.5, **options)


MISUSES = {
    "nms3d: labels: 4294967296 does not fit int32": nms(labels=[0, 2**32]),
    "nms3d: labels: 0.5 does not fit int32": nms(labels=[0, 0.5]),
    "nms3d: batch: 18446744073709551615 does not": nms(batch=np.array([0, 2**64 - 1], np.uint64)),
    "nms3d: labels: must hold real numbers": nms(labels=["car", "bus"]),
    "nms3d: labels must have 2 values": nms(labels=[0]),
    "nms3d: max_keep: must be from": nms(max_keep=2**70),
    "nms3d: rotated: must be True or False": nms(rotated="no"),
    "nms3d: mode: must be one of 'aabb', 'bev', 'iou3d', 'circle', but is 'x'": nms(mode="x"),
    "nms3d: workspace: must be a yawbox.Workspace": nms(workspace=4),
    "must have at least 7 columns, but is 1 x 6": lambda: yawbox.box_corners([BOX[:6]]),
    "boxes: must be an array of numbers": lambda: yawbox.box_corners(None),
    "boxes: must hold real numbers": lambda: yawbox.box_corners(np.zeros(7, complex)),
    "but has the dtype object": lambda: yawbox.box_corners(pd.Series([*BOX, "Car"])),
    "boxes: has masked values": lambda: yawbox.box_corners(np.ma.masked_equal(BOX, 4)),
    "boxes: must have the shape (N, C)": lambda: yawbox.nms3d(np.zeros((2, 3, 7)), [], 0.5),
    "inhomogeneous shape": lambda: yawbox.box_corners([BOX, BOX[:6]]),
    "model[1].selection.pre_max: ": lambda: yawbox.class_names(
        [{}, {"selection": {"pre_max": ""}}]
    ),
    "box_columns['a']: must hold real": lambda: yawbox.Scene(box_columns={"a": ["b"]}),
    "but has (21,)": lambda: yawbox.boxes_iou3d(BOX, BOX * 3),
    "pass its .transpose()": lambda: yawbox.fit_box(np.zeros((3, 100))),
    "box: must be one list": lambda: yawbox.axis_aligned_bounds([BOX, BOX]),
    "sensor: must have 2 values": lambda: yawbox.complete_box(BOX, sensor=[1]),
    "lenght": lambda: yawbox.complete_box(BOX, prior={"lenght": 4}),
    "scores: must be an array": lambda: yawbox.nms3d([], None, 0.5),
    "1e+300 does not fit float32": lambda: yawbox.limit_period(np.float32([1]), period=1e300),
}


@pytest.mark.parametrize("message", MISUSES)
def test_misuse_is_a_value_error_that_names_the_cause(message):
    with pytest.raises(ValueError, match=re.escape(message)):
        MISUSES[message]()


def test_masked_values_are_refused_in_a_table_too():
    class Table(dict):  # as Astropy's, whose columns are masked arrays
        columns = property(list)

    columns = np.ma.masked_equal([BOX], 4).T
    with pytest.raises(ValueError, match="has masked values"):
        yawbox.box_corners(Table(zip("x y z dx dy dz yaw".split(), columns, strict=True)))


def public_functions():
    members = [getattr(yawbox, name) for name in yawbox.__all__]
    return [member for member in members if inspect.isfunction(member)]


@pytest.mark.parametrize("function", public_functions(), ids=lambda function: function.__name__)
def test_a_function_has_a_docstring_and_survives_wrong_arguments(
    function, rng, tmp_path, monkeypatch
):
    assert function.__doc__
    assert pickle.loads(pickle.dumps(function)) is function

    shapes = [(0,), (0, 7), (2, 0), (2,), (3,), (6,), (7,), (2, 3), (2, 7), (3, 4), (2, 8, 3)]
    arrays = [np.full(shape, x, np.float32) for shape in shapes for x in (1, -1, np.nan)]
    others = [None, -1, 0, 2, 0.5, np.inf, {}, [], tmp_path / "absent/file", "iou3d", np.eye(4)]
    values = arrays + others
    parameters = inspect.signature(function).parameters.values()
    monkeypatch.chdir(tmp_path)
    for _ in range(300):
        chosen = [p for p in parameters if p.default is p.empty or rng.random() < 0.15]
        with contextlib.suppress(ValueError, OSError):
            function(**{p.name: values[rng.integers(len(values))] for p in chosen})


def test_results_own_their_memory(cars):
    boxes = cars(50)
    scene = yawbox.scale_scene(yawbox.Scene(boxes[:, :3], boxes, np.arange(50)), 1)
    kept = scene.boxes
    del scene
    gc.collect()
    for _ in range(10):
        yawbox.scale_scene(yawbox.Scene(boxes[:, :3], boxes, np.arange(50)), 3)
    assert np.array_equal(kept, boxes)
    assert kept.flags.writeable and not np.shares_memory(kept, boxes)


def test_calls_keep_no_reference(cars):
    boxes, labels = cars(4), np.arange(4)
    before = sys.getrefcount(boxes), sys.getrefcount(labels)
    for _ in range(10):
        yawbox.nms3d(boxes, labels, 0.5, labels=labels)
        with pytest.raises(ValueError):
            yawbox.nms3d(boxes, labels, -1, labels=labels)
    gc.collect()
    assert (sys.getrefcount(boxes), sys.getrefcount(labels)) == before


def test_a_call_releases_the_gil(cars):
    boxes, ticks, stop = cars(1000), [], threading.Event()

    def tick():
        while not stop.wait(1e-4):
            ticks.append(None)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that only a release lets the other thread run
    thread = threading.Thread(target=tick)
    thread.start()
    try:
        before = len(ticks)
        for _ in range(1000):
            yawbox.boxes_iou3d(boxes, boxes)
            if len(ticks) > before:
                break
        assert len(ticks) > before
    finally:
        sys.setswitchinterval(interval)
        stop.set()
        thread.join()


def test_the_interpreter_exits_while_a_daemon_thread_calls():
    program = """if True:
        import threading, time, numpy, yawbox
        boxes = numpy.ones((200, 7))
        def work():
            while True:
                yawbox.boxes_iou3d(boxes, boxes)
        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.1)"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("workspace", [None, yawbox.Workspace()], ids=["own", "shared"])
def test_threads_get_the_same_results(cars, rng, workspace):
    inputs = [(cars(count, 30), rng.random(count, np.float32)) for count in range(100, 2500, 100)]

    def suppress(pair):
        return yawbox.nms3d(*pair, 0.1, workspace=workspace).tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(suppress, inputs * 4)) == list(map(suppress, inputs)) * 4


def test_every_tier_and_thread_count_gives_the_same_bits(cars):
    boxes = cars(300)
    for tier in yawbox.available_tiers():
        workspace = yawbox.Workspace(threads=2, tier=tier)
        iou = yawbox.boxes_iou3d(boxes, boxes, workspace=workspace)
        assert np.array_equal(iou, yawbox.boxes_iou3d(boxes, boxes))
        assert (workspace.tier, workspace.threads) == (tier, 2) and workspace.capacity > 0


def test_a_progress_callback_may_call_the_library_or_raise(cars):
    boxes = cars(20_000, 500)
    arguments = {"boxes": boxes, "scores": boxes[:, 3]}, {"boxes": boxes}
    record = yawbox.box_matches(*arguments, progress=lambda *_: yawbox.nms3d(boxes, boxes[:, 3], 0))
    assert record == yawbox.box_matches(*arguments)
    with pytest.raises(ZeroDivisionError):
        yawbox.box_matches(*arguments, progress=lambda *_: 1 / 0)
    workspace = yawbox.Workspace()
    with pytest.raises(ValueError, match="is in use"):
        yawbox.box_matches(*arguments, workspace=workspace, progress=lambda *_: workspace.tier)


def test_an_object_that_was_never_made_is_refused():
    with pytest.raises(ValueError, match="must be a yawbox.KittiEvaluator"):
        object.__new__(yawbox.KittiEvaluator).report()

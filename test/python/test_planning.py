"""Distances, collisions, gradients and the loss for PyTorch."""

import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import yawbox

CAR = [0, 0, 0, 4, 2, 2, 0]
TIMES = np.arange(4.0)
WAITING = np.tile(CAR, (1, 4, 1))
OVERLAPS = ["iou_bev", "iou3d", "iou_nearest_bev", "giou_bev", "giou3d"]


def test_the_distance_is_right_or_refused_wherever_a_measure_goes():
    others = [[7, 6, 0, 4, 2, 2, 0], [3.5, 0, 0, 4, 2, 2, 0]]
    assert yawbox.measure_boxes(CAR, others, "distance_bev").tolist() == [5, -0.5]
    assert yawbox.match_boxes([CAR], others, by="distance_bev", gate=6).tolist() == [1]
    assert yawbox.match_boxes([CAR], others[:1], by="distance_bev", gate=4).tolist() == [-1]
    for refused in (
        lambda: yawbox.sparse_pairs([CAR], others, "distance_bev"),
        lambda: yawbox.pairs_within_scenes([CAR], [0], others, [0, 0], "distance_bev"),
        lambda: yawbox.box_matches(
            {"boxes": [CAR], "scores": [1]}, {"boxes": others}, measure="distance_bev"
        ),
    ):
        with pytest.raises(ValueError, match="measure must be"):
            refused()


def test_times_to_collision():
    car = [*CAR, 10, 0]
    others = [[24, 0, 0, 4, 2, 2, 0, 0, 0], [24, 0, 3, 4, 2, 2, 0, 0, 0], car]
    assert yawbox.time_to_collision([car], others).tolist() == [[2, np.inf, 0]]
    assert yawbox.time_to_collision([car] * 3, others, aligned=True).tolist() == [2, np.inf, 0]
    assert yawbox.time_to_collision(car, others[0]) == 2
    assert yawbox.time_to_collision([car], []).shape == (1, 0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_obstacles_stand_move_or_follow_their_rows(dtype):
    paths = np.tile(CAR, (2, 4, 1)).astype(dtype)
    paths[1, :, 1] = 10
    moving = np.array([[0] * 9, [19, 0, 0, 4, 2, 2, 0, -10, 0]], dtype)
    rows = moving[:, None, :7].repeat(4, axis=1)
    rows[1, :, 0] -= 10 * TIMES
    for obstacles in (moving, rows):
        found = yawbox.check_paths(paths, obstacles, TIMES)
        assert found.time == pytest.approx([1.5, np.inf], abs=1e-3)
        assert (found.obstacle.tolist(), found.clearance.tolist()) == ([1, -1], [-2, 8])
        assert found.clearance.dtype == dtype
    one = yawbox.check_paths(paths[0], moving[:, :7], TIMES, margin=0.5)
    assert dict(one) == {"time": np.inf, "obstacle": -1, "clearance": 14.5}
    assert yawbox.check_paths(paths[:0], moving, TIMES).time.shape == (0,)


def test_tracks_and_their_predictions_are_obstacles():
    tracker, single = yawbox.Tracker(), yawbox.BoxFilter()
    for empty in (tracker.tracks, [tracker.tracks] * 4, [], [[]] * 4):
        assert yawbox.check_paths(WAITING, empty, TIMES).time == [np.inf]
    for k in range(21):
        oncoming = [44 - k, 0, 0, 4, 2, 2, np.pi]
        tracks = tracker.update([[9, 30, 0, 4, 2, 2, 0], oncoming], k / 10)
        track = single.update(k / 10, oncoming)
    parked = SimpleNamespace(box=[9, 30, 0, 4, 2, 2, 0], velocity=[0, 0])
    for obstacles in (
        tracks,
        dict(tracks),
        [parked, track],
        [vars(parked), dict(track)],
        [tracker.predict(2 + time) for time in TIMES],
        [[parked, single.predict(2 + time)] for time in TIMES],
    ):
        found = yawbox.check_paths(WAITING, obstacles, TIMES)
        assert found.obstacle == [1] and found.time == pytest.approx([2], abs=0.05)
    assert yawbox.time_to_collision([*CAR, 0, 0], tracks) == pytest.approx([np.inf, 2], abs=0.05)
    with pytest.raises(ValueError, match="obstacles: every prediction must have the same tracks"):
        yawbox.check_paths(WAITING, [[track], [track], [track], []], TIMES)
    with pytest.raises(ValueError, match="a velocity of 2"):
        yawbox.check_paths(WAITING, [SimpleNamespace(box=CAR, velocity=[10])], TIMES)


def test_a_clock_serves_for_standing_obstacles_even_if_there_are_none():
    for obstacles, time in (([CAR], 1e9), ([], np.inf)):
        assert yawbox.check_paths(WAITING, obstacles, 1e9 + TIMES).time == [time]


@pytest.mark.parametrize(
    ("paths", "obstacles", "message"),
    [
        ((4, 2, 7), (1, 7), "paths must each have a row for each of the 4 times, but have 2"),
        ((7,), (1, 7), "but have no axis for them"),
        ((1, 4, 7), (4, 3, 7), "obstacles must each have a row for each of the 4 times"),
        ((1, 4, 7), (1, 2, 4, 7), "obstacles have too many axes"),
        ((1, 4, 3), (1, 7), "paths must have at least 7 columns"),
    ],
)
def test_axes_that_do_not_fit_the_times_are_refused(paths, obstacles, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        yawbox.check_paths(np.ones(paths), np.ones(obstacles), TIMES)


@pytest.mark.parametrize("measure", [*OVERLAPS, "distance_bev"])
def test_gradients_agree_with_differences_over_any_leading_axes(cars, measure):
    a, b = cars(12, 2).astype(float).reshape(3, 4, 1, 7), cars(1, 2)[0].astype(float)
    found = yawbox.measure_gradients(a, b, measure)
    assert np.array_equal(found.value.ravel(), yawbox.measure_boxes(a.reshape(-1, 7), b, measure))

    def slopes(step_a, step_b):
        ahead = yawbox.measure_gradients(a + step_a, b + step_b, measure).value
        return (ahead - yawbox.measure_gradients(a - step_a, b - step_b, measure).value) / 2e-6

    assert found.a[:, :, 0] == pytest.approx(slopes(1e-6 * np.eye(7), 0), abs=1e-7)
    assert found.b[:, :, 0] == pytest.approx(slopes(0, 1e-6 * np.eye(7)), abs=1e-7)


def test_the_planner_prints_what_the_manual_shows(root, tmp_path):
    command = [sys.executable, root / "docs/examples/sampling_planner.py", tmp_path / "paths.svg"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    page = (root / "docs/planning.md").read_text()
    assert f"```text\n{printed}```" in page
    assert "the best" in (tmp_path / "paths.svg").read_text()


def test_pytorch_is_imported_only_when_it_is_used(tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit('PyTorch')")
    command = [sys.executable, "-c", "import yawbox; print('yawbox'); yawbox.torch"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("yawbox\n", "PyTorch\n")
    assert not hasattr(yawbox, "tensorflow")


@pytest.mark.parametrize("measure", OVERLAPS)
def test_the_loss_passes_gradcheck(torch, cars, measure):
    # The targets have a further column, and are shared by two sets of predictions.
    boxes = cars(16, 2).reshape(2, 8, 7), np.hstack([cars(8, 2), np.ones((8, 1))])
    a, b = (torch.tensor(x, dtype=torch.float64, requires_grad=True) for x in boxes)
    assert torch.autograd.gradcheck(lambda a, b: yawbox.torch.iou_loss(a, b, measure), (a, b))


def test_the_loss_takes_narrow_types_and_single_boxes(torch):
    target = torch.tensor([1.0, 0, 0, 4, 2, 2, 0])
    for dtype in (torch.float32, torch.float16, torch.bfloat16):
        box = torch.tensor(CAR, dtype=dtype, requires_grad=True)
        loss = yawbox.torch.iou_loss(predictions=box, targets=target)
        loss.backward()
        assert (loss.dtype, loss.item()) == (torch.float32, pytest.approx(0.4))
        assert box.grad[0] == torch.tensor(-8 / 25, dtype=dtype)
    assert yawbox.torch.iou_loss(torch.empty(0, 7), torch.empty(0, 7)).shape == (0,)
    with pytest.raises(ValueError, match="measure must be an IoU or a GIoU"):
        yawbox.torch.iou_loss(target, target, "distance_bev")


def test_descent_on_the_loss_brings_boxes_from_afar_onto_their_targets(torch, cars):
    targets, boxes = torch.tensor(cars(20)), torch.tensor(cars(20), requires_grad=True)
    optimiser = torch.optim.Adam([boxes], lr=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 800)
    for _ in range(800):
        optimiser.zero_grad()
        yawbox.torch.iou_loss(boxes, targets, "giou3d").sum().backward()
        optimiser.step()
        schedule.step()
    assert yawbox.torch.iou_loss(boxes, targets).median() < 0.01

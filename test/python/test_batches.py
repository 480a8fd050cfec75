"""`box_matches` on predictions and targets as a training loop has them."""

import re

import numpy as np
import pandas as pd
import pytest
import yawbox

BOX = [0, 0, 0, 4, 2, 1, 0]
ONE = {"boxes": [BOX], "scores": [1]}


@pytest.fixture
def batch(cars):
    """Three frames of two cars at the same places, of which the second frame's are missed."""
    boxes = np.tile(cars(2, 100), (3, 1))
    target = {"boxes": boxes, "labels": np.array([0, 1] * 3), "batch": np.arange(6) // 2}
    preds = {name: values[[0, 1, 4, 5]] for name, values in target.items()}
    return preds | {"scores": np.float32([4, 3, 2, 1])}, target


def frames_of(packed):
    own = {name: values for name, values in packed.items() if name != "batch"}
    return [{name: x[packed["batch"] == k] for name, x in own.items()} for k in range(3)]


@pytest.mark.parametrize(
    "ids",
    [
        np.array(["a", "b", "c"]),
        pd.Series(["a", "b", "c"]).array,
        1_700_000_000_000_000_000 + np.arange(3),
        1.7e9 + np.arange(3) / 10,
    ],
)
def test_frames_have_any_ids(batch, ids):
    renamed = [side | {"batch": ids[side["batch"]]} for side in batch]
    assert yawbox.box_matches(*renamed) == yawbox.box_matches(*batch)


def test_frames_go_by_position_in_a_list_or_an_axis(batch):
    preds, target = batch
    expected = yawbox.box_matches(preds, target)
    listed = [frame | {"frame_id": "x", "meta": {}} for frame in frames_of(preds)]
    listed[1] = {"boxes": [], "scores": [], "labels": []}
    assert yawbox.box_matches(listed, frames_of(target)) == expected
    assert yawbox.box_matches(listed, target) == expected
    padded = {"boxes": np.zeros((3, 5, 8), np.float32), "labels": np.zeros((3, 5))}
    padded["boxes"][:, :2, :7], padded["labels"][:, 1] = target["boxes"][:2], 1
    record = yawbox.box_matches(listed, padded)
    assert record.gt_index.tolist() == [0, 1, 5, 6, 10, 11]
    assert yawbox.box_average_precision(record) == pytest.approx(2 / 3)
    assert len(yawbox.box_matches([], []).pred_scores) == 0


def test_classes_and_thresholds_go_by_name(batch, tmp_path):
    preds, target = batch
    target["labels"] = np.array(["Van", "Car"])[target["labels"]]
    preds["boxes"][:, 5] *= 0.6
    by_numbers = yawbox.box_matches(preds, target, class_names=["Van", "Car"])
    by_names = yawbox.box_matches(preds | {"labels": ["van", "car"] * 2}, target)
    yawbox.write_box_matches(by_names, tmp_path / "a.csv")
    for record in (by_numbers, by_names, yawbox.read_box_matches(tmp_path / "a.csv")):
        thresholds = {"Car": 0.7, "Van": 0.5}
        scores = yawbox.box_average_precision(record, iou_threshold=thresholds, average="none")
        assert scores == pytest.approx({"Car": 0, "Van": 2 / 3})
    with pytest.raises(ValueError, match="the same `class_names`"):
        yawbox.box_average_precision([by_numbers, by_names])


def test_a_record_by_distance_takes_its_threshold_in_metres():
    record = yawbox.box_matches(ONE, {"boxes": [[1.5, *BOX[1:]]]}, max_distance=2.0)
    assert yawbox.box_average_precision(record, distance_threshold=2) == 1
    assert yawbox.box_average_precision(record, distance_threshold={0: 1}) == 0
    for options in ({}, {"iou_threshold": 1.0}):
        with pytest.raises(ValueError, match="`distance_threshold` in metres"):
            yawbox.box_average_precision(record, **options)


def test_a_record_that_version_0_2_wrote_is_scored(tmp_path):
    rows = ["is_gt,label,score,iou,gt,ignore_iou", "1,0,0,-1,-1,-1", "0,0,0.9,0.4,0,-1"]
    (tmp_path / "a.csv").write_text("\n".join(rows))
    record = yawbox.read_box_matches(tmp_path / "a.csv")
    assert yawbox.box_average_precision(record, iou_threshold=yawbox.closeness(2)) == 1


DOUBTS = {
    "preds: lacks 'boxes', and has 'pred_boxes'": ({"pred_boxes": [BOX]}, ONE),
    "has 'label' but no 'labels'": (ONE | {"label": [1]}, ONE | {"label": [2]}),
    "target: has 'frame_id' but no 'batch'": (ONE, ONE | {"frame_id": ["a"]}),
    "`class_names` must relate them": (ONE | {"labels": [0]}, ONE | {"labels": ["Car"]}),
    "text on one side": (ONE | {"batch": [8]}, ONE | {"batch": ["000008"]}),
    "preds has 2 frames, but target has 1": ([ONE, ONE], [ONE]),
    "`batch` must hold positions": ([ONE], ONE | {"batch": [8]}),
    "cannot have a 'batch' too": ([ONE | {"batch": [0]}], [ONE]),
    "frame 1 must have labels": ([ONE | {"labels": [0]}, ONE], [ONE, ONE]),
    "frame 0 must have scores": ([ONE | {"scores": [1, 1]}, ONE | {"scores": []}], [ONE, ONE]),
}


@pytest.mark.parametrize("message", DOUBTS)
def test_what_may_pair_the_wrong_boxes_is_refused(message):
    with pytest.raises(ValueError, match=re.escape(message)):
        yawbox.box_matches(*DOUBTS[message])


def test_labels_from_one_do_not_fit_class_names():
    with pytest.raises(ValueError, match="class_names count from 0"):
        yawbox.box_matches(*[ONE | {"labels": [1]}] * 2, class_names=["Car"])


def score_of_ids(found, truth):
    record = yawbox.box_matches(ONE | {"batch": found}, {"boxes": [BOX], "batch": truth})
    return yawbox.box_average_precision(record)


def test_frame_ids_of_two_types_match_only_where_both_are_exact():
    assert score_of_ids(np.float32([7]), np.float64([7])) == 1
    assert score_of_ids(np.float32([7]), [7]) == 1
    for exact in ([1700000001], [0.1]):
        with pytest.raises(ValueError, match="rounded more"):
            score_of_ids(np.float32(exact), exact)
    assert score_of_ids(np.array([7], "datetime64[s]"), np.array([7000], "datetime64[ms]")) == 1
    with pytest.raises(ValueError, match="times on one side"):
        score_of_ids(np.array([7], "datetime64[s]"), [7])


def test_single_values_are_no_columns_and_ids_are_compared_by_value():
    extras = {"scene_name": np.str_("a"), "timestamp": np.float64(3)}
    for a, b in ((3.0, 3), (b"a", "a"), (np.array(3), "003")):
        record = yawbox.box_matches([ONE | extras | {"frame": a}], [{"boxes": [BOX], "frame": b}])
        assert yawbox.box_average_precision(record) == 1
    with pytest.raises(ValueError, match="another frame"):
        yawbox.box_matches([ONE | {"frame": np.array(1)}], [{"boxes": [BOX], "frame": np.array(2)}])

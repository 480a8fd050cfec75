"""Scores a fleet's logs on Dask. Usage: score_on_dask.py LOG.npz..."""

import sys

import numpy as np
import yawbox
from distributed import Client


def match_log(path: str) -> yawbox.BoxMatches:
    log = np.load(path)
    preds = {"boxes": log["boxes"], "scores": log["scores"], "batch": log["frames"]}
    return yawbox.box_matches(preds, {"boxes": log["truth"], "batch": log["truth_frames"]})


if __name__ == "__main__":
    # A cluster on this machine. For another, give its scheduler's address in place of these.
    with Client(n_workers=2, host="127.0.0.1", dashboard_address=None) as client:
        records = client.gather(client.map(match_log, sys.argv[1:]))
    print(yawbox.box_average_precision(records, iou_threshold=0.7))

"""A loss for PyTorch, which only this module imports."""

# Without PyTorch, mypy knows none of its types.
# mypy: allow-subclassing-any, allow-untyped-decorators, allow-untyped-calls, no-warn-return-any
# ruff: noqa: ANN401

from typing import Any, Literal, get_args

import torch

from ._api import measure_gradients

__all__ = ["iou_loss"]

_Overlap = Literal["iou_bev", "iou3d", "iou_nearest_bev", "giou_bev", "giou3d", "bev", "3d"]


class _Measure(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: torch.Tensor, b: torch.Tensor, measure: _Overlap) -> torch.Tensor:
        dtype = torch.promote_types(torch.promote_types(a.dtype, b.dtype), torch.float32)
        found = measure_gradients(a.detach().to("cpu", dtype), b.detach().to("cpu", dtype), measure)
        ctx.save_for_backward(torch.as_tensor(found.a).to(a), torch.as_tensor(found.b).to(b))
        return torch.as_tensor(found.value).to(a.device)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, by_value: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:
        by_a, by_b = ctx.saved_tensors
        return by_value[..., None] * by_a, by_value[..., None] * by_b, None


def iou_loss(
    predictions: torch.Tensor, targets: torch.Tensor, measure: _Overlap = "iou3d"
) -> torch.Tensor:
    """One minus an IoU or a GIoU of each pair of (..., 7) boxes, on the boxes' device.

    It is computed on the CPU, in float32 or float64. A pair with an invalid box has the greatest
    loss, and no gradient.
    """
    if measure not in get_args(_Overlap):
        raise ValueError(f"iou_loss: measure must be an IoU or a GIoU, but is {measure!r}")
    return 1 - _Measure.apply(predictions[..., :7], targets[..., :7], measure)

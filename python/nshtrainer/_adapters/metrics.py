"""What torchmetrics objects have gathered, which their `state_dict` leaves out."""

import sys
from typing import Any

import torch


def metrics_in(module: torch.nn.Module) -> dict[str, Any]:
    """The torchmetrics objects among a module's descendants, by dotted name."""
    torchmetrics = sys.modules.get("torchmetrics")
    if torchmetrics is None:
        return {}
    return {name: m for name, m in module.named_modules() if isinstance(m, torchmetrics.Metric)}


def _copy(state: Any, device: torch.device) -> Any:
    if isinstance(state, list):
        return [_copy(item, device) for item in state]
    return state.detach().to(device, copy=True) if isinstance(state, torch.Tensor) else state


def gathered_state(metric: Any) -> dict[str, Any]:
    """A copy of the metric's states, and its count of updates."""
    states = {name: _copy(state, metric.device) for name, state in metric.metric_state.items()}
    return {"states": states, "updates": metric.update_count}


def restore_state(metric: Any, saved: dict[str, Any]) -> None:
    """Restores what `gathered_state` gave."""
    for name, state in saved["states"].items():
        setattr(metric, name, _copy(state, metric.device))
    metric._update_count = saved["updates"]
    metric._computed = None

"""ONNX Runtime, with its telemetry off and its sessions safe across a fork."""

import os
from functools import lru_cache
from typing import Any
from weakref import WeakSet

from gcut.types.errors import OptionError

# Unless this is set before it starts, it reports to its makers over the network.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

onnxruntime.disable_telemetry_events()

_PROVIDERS = {
    "cuda": "CUDAExecutionProvider",
    "directml": "DmlExecutionProvider",
    "coreml": "CoreMLExecutionProvider",
}
_INSTALLED_ON_PURPOSE = ("cuda", "directml")  # CoreML comes with every Mac's build.
_open: WeakSet[Any] = WeakSet()


@lru_cache(maxsize=12)
def session(graph: bytes, device: str, workers: int) -> Any:
    """A session that several threads may run at once. Each run takes `workers` threads."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = workers, 4
    # Its threads would otherwise spin on, and take the cores from gcut's next stage.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Nor should a new session's spin for 20 ms before their first work.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "1000")
    opened = onnxruntime.InferenceSession(graph, options, providers(device))
    _open.add(opened)
    # A provider whose drivers are missing is dropped, with no error.
    if device in _PROVIDERS and _PROVIDERS[device] not in opened.get_providers():
        raise OptionError(f"ONNX Runtime cannot start {device}: mend its drivers, or use the cpu")
    return opened


def providers(device: str) -> list[str]:
    """The device's execution provider, and then the processor's."""
    installed = onnxruntime.get_available_providers()
    if device == "auto":
        device = next((d for d in _INSTALLED_ON_PURPOSE if _PROVIDERS[d] in installed), "cpu")
    if device != "cpu" and _PROVIDERS[device] not in installed:
        raise OptionError(
            f"ONNX Runtime has no {device} provider here: install a build that has, "
            "or set device to cpu"
        )
    return [*([] if device == "cpu" else [_PROVIDERS[device]]), "CPUExecutionProvider"]


def _abandon_sessions() -> None:
    """A child has none of their threads, and closing a session would wait for those for ever."""
    import ctypes

    for inherited in _open:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(inherited))
    session.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_sessions)

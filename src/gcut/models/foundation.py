"""DINOv2's patch features. This is the only module that needs PyTorch.

References
----------
M. Oquab et al., "DINOv2: Learning robust visual features without supervision", TMLR, 2024.
"""

import logging
import math
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub import get_session, hf_hub_url, try_to_load_from_cache
from torch.nn import functional

from gcut.preprocess.pca import principal_axes
from gcut.types.arrays import Float32, UInt8
from gcut.types.errors import GcutError, OptionError

MODEL_NAME = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"  # The one that gcut-deep was fitted with
N_FEATURES, N_LAYERS = 384, 12
_WEIGHTS = "model.safetensors"
_SECONDS_TO_ANSWER = 10
_PATCH = 14
_FEWEST_PATCHES, _MOST_PATCHES = 400, 1000
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's, as in its training
_loading = threading.Lock()


def load_model(source: str, device: str) -> Any:
    """DINOv2-small from the Hugging Face hub or a folder, once for all threads of a process."""
    with _loading:
        return _load_model(source, device)


@cache
def _load_model(source: str, device: str) -> Any:
    is_folder = Path(source).is_dir()
    if not is_folder and source != MODEL_NAME:
        raise OptionError(f"model must be a folder that holds {MODEL_NAME}, not {source!r}")
    is_local = is_folder or isinstance(
        try_to_load_from_cache(source, _WEIGHTS, revision=REVISION), str
    )
    if not is_local:
        notice = f"gcut-deep: fetching {MODEL_NAME} (88 MB) from huggingface.co, once"
        print(notice, file=sys.stderr)
    try:
        with _quiet_libraries():
            if not is_local:  # With no network this fails at once, whereas a download retries.
                get_session().head(
                    hf_hub_url(source, _WEIGHTS, revision=REVISION), timeout=_SECONDS_TO_ANSWER
                )
            loading: Any = transformers.Dinov2Model.from_pretrained(
                source,
                revision=REVISION,
                local_files_only=is_local,
                use_safetensors=True,
                output_loading_info=True,
            )
    except ImportError as error:
        raise GcutError(f"transformers cannot load its model: {error}") from error
    except Exception as error:  # The hub, its HTTP client and safetensors share no base class.
        cause = "fetch its files again" if is_local else "connect to huggingface.co once"
        raise GcutError(
            f"cannot load {source}: {cause}, or set model to a folder that holds {MODEL_NAME}"
        ) from error
    model, loaded = loading
    size = model.config.hidden_size, model.config.num_hidden_layers
    if loaded["missing_keys"] or size != (N_FEATURES, N_LAYERS):
        raise OptionError(f"{source} holds another model than {MODEL_NAME}")
    return model.eval().to(_choose_device(device))


@contextmanager
def _quiet_libraries() -> Iterator[None]:
    """Hold back the loaders' logs of each retry and each tensor, since one line says it all."""
    had_bars, level = transformers.logging.is_progress_bar_enabled(), logging.root.manager.disable
    transformers.logging.disable_progress_bar()
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(level)
        if had_bars:
            transformers.logging.enable_progress_bar()


def patch_features(model: Any, normalised: UInt8) -> Float32:
    """(channels, rows, columns): the last layer's features, then how fast each layer's change."""
    height, width = normalised.shape[:2]
    n_patches = min(max(height * width / _PATCH**2, _FEWEST_PATCHES), _MOST_PATCHES)
    rows = min(max(round(math.sqrt(n_patches * height / width)), 2), _MOST_PATCHES // 2)
    columns = max(round(n_patches / rows), 2)
    with torch.no_grad():
        rgb = (
            torch.tensor(normalised, device=model.device).permute(2, 0, 1).expand(1, 3, -1, -1)
            / 255
        )
        size = _PATCH * rows, _PATCH * columns
        rgb = functional.interpolate(rgb, size, mode="bicubic", antialias=True)
        mean, deviation = rgb.new_tensor([_MEAN, _DEVIATION])[..., None, None]
        output = model((rgb - mean) / deviation, output_hidden_states=True)
        layers = torch.cat([*output.hidden_states[1:-1], output.last_hidden_state])[:, 1:].float()
        layers = functional.normalize(layers - layers.mean(dim=1, keepdim=True) / 2, dim=-1)
        layers = layers.unflatten(1, (rows, columns))
        changes = torch.stack(torch.gradient(layers, dim=(1, 2))).square().sum(dim=(0, -1)).sqrt()
        # Scaled so that every channel is of about unit size.
        last = layers[-1].permute(2, 0, 1)
        return torch.cat([last * N_FEATURES**0.5, 4 * changes - 3]).cpu().numpy()


def sampled(features: Float32, shape: tuple[int, ...], step: int) -> Float32:
    """(rows, columns, channels): the features at every `step`-th pixel of an image's shape."""
    rows, columns = ((torch.arange(0, side, step) + 0.5) * 2 / side - 1 for side in shape)
    grid = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), dim=-1)
    maps = functional.grid_sample(
        torch.from_numpy(features.copy())[None], grid[None], "bilinear", "border", False
    )
    return np.ascontiguousarray(maps[0].permute(1, 2, 0).numpy())


def leading_directions(features: Float32, count: int) -> Float32:
    """The features along the `count` directions in which they are longest."""
    vectors = torch.from_numpy(features).flatten(1)
    with torch.autocast("cpu", enabled=False):  # The caller may run DINOv2 in bfloat16.
        axes = torch.from_numpy(principal_axes((vectors @ vectors.T).numpy())[:, :count].copy())
        kept: Float32 = (axes.T @ vectors).unflatten(1, features.shape[1:]).numpy()
    return kept


def _choose_device(device: str) -> str:
    is_present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if device == "auto":
        return next((name for name, present in is_present.items() if present), "cpu")
    if not is_present.get(device, True):
        raise OptionError(f"PyTorch finds no {device} device here: set device to cpu or auto")
    return device

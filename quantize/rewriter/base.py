"""The base model and the adapter's file format, shared by tuning and export."""

import hashlib
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors import safe_open
from safetensors.torch import save_file

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
# An adapter fits only the weights that it was tuned on.
BASE_SHA256 = "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"
ADAPTER = Path(__file__).resolve().parents[2] / "models/rewriter/adapter.safetensors"
FORMAT = "1"

# Projections that read the same input share one low-rank update, which halves its cost.
GROUPS = {
    "qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "out": ("self_attn.o_proj",),
    "gate_up": ("mlp.gate_proj", "mlp.up_proj"),
    "down": ("mlp.down_proj",),
}

Tensors = dict[str, torch.Tensor]


def download_base() -> Path:
    """The folder of the base model, downloaded if need be."""
    folder = Path(snapshot_download(BASE, allow_patterns=["*.json", "model.safetensors"]))
    with (folder / "model.safetensors").open("rb") as weights:
        if hashlib.file_digest(weights, "sha256").hexdigest() != BASE_SHA256:
            raise SystemExit(f"{BASE} is not the release that this recipe was written for")
    return folder


def weight_names(layer: int, group: str) -> list[str]:
    return [f"model.layers.{layer}.{part}.weight" for part in GROUPS[group]]


def save_adapter(adapter: Tensors, path: Path) -> None:
    """`LAYER.GROUP.b @ LAYER.GROUP.a` is added to the group's weights, stacked by rows."""
    path.parent.mkdir(parents=True, exist_ok=True)
    halves = {name: tensor.detach().half().contiguous() for name, tensor in adapter.items()}
    save_file(halves, path, metadata={"format": FORMAT, "base": BASE})


def load_adapter(path: Path) -> Tensors:
    with safe_open(path, "pt") as file:
        if file.metadata() != {"format": FORMAT, "base": BASE}:
            raise SystemExit(f"{path} is not a format {FORMAT} adapter for {BASE}")
        return {name: file.get_tensor(name).float() for name in list(file.keys())}

"""Trained networks to a bundle: ONNX files in 8 bits, and their manifest."""

import hashlib
import json
import math
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from .int8 import OPSET, define_operators, quantized
from .targets import COVERED

FORMAT = 1
HALVED_MIN_VALUES = 40_000
INPUTS = {"anatomy": ["canvas"], "findings": ["canvas", "crop", "heart_ratio"]}
OUTPUTS = {
    "anatomy": ["masks", "kinds", "ap", "crop", "heart_ratio", "strangeness"],
    "findings": ["scores", "boxes", "strangeness"],
}

#: Each network by name, with a sample of its inputs.
Networks = dict[str, tuple[nn.Module, tuple[Tensor, ...]]]


def to_onnx(name: str, network: nn.Module, inputs: tuple[Tensor, ...]) -> onnx.ModelProto:
    with torch.no_grad():
        program = torch.onnx.export(
            network.eval(),
            tuple(x[:1] for x in inputs),
            input_names=INPUTS[name],
            output_names=OUTPUTS[name],
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    # The exporter notes source paths and stack traces, which do not belong in a shipped file.
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    graph.ClearField("value_info")
    return model


def store_in_half(model: onnx.ModelProto) -> None:
    """Keeps the large float weights in 16 bits. They are cast back once, as the file loads."""
    for weight in model.graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT and math.prod(weight.dims) > HALVED_MIN_VALUES:
            name = weight.name
            weight.CopyFrom(
                onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weight).astype("float16"), f"{name}.half")
            )
            model.graph.node.insert(
                0, onnx.helper.make_node("Cast", [weight.name], [name], f"{name}.cast", to=onnx.TensorProto.FLOAT)
            )


def write_bundle(folder: Path, name: str, networks: Networks, *, int8: bool) -> None:
    """Writes an uncalibrated bundle."""
    folder.mkdir(parents=True, exist_ok=True)
    checksums = {}
    for part, (network, inputs) in networks.items():
        if int8:
            model = to_onnx(part, quantized(network, inputs), inputs)
            define_operators(model)
            store_in_half(model)
        else:
            model = to_onnx(part, network, inputs)
        data = model.SerializeToString()
        (folder / f"{part}.onnx").write_bytes(data)
        checksums[f"{part}.onnx"] = hashlib.sha256(data).hexdigest()
    manifest = {"format": FORMAT, "name": name, "findings": COVERED, "sha256": checksums}
    (folder / "bundle.json").write_text(json.dumps(manifest, indent=2) + "\n")

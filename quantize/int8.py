"""Transformer blocks in 8 bits: weights by output, and activations by token as they arrive."""

import copy

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .encoder import NORM_EPSILON, Block, Encoder, attend, scaled

DOMAIN = "overread"
OPSET = 20

#: `Int8Block` in standard operators, so that any ONNX runtime can load the file.
FUNCTIONS = [
    f'<domain: "{DOMAIN}", opset_import: ["": {OPSET}, "{DOMAIN}": 1]>' + text
    for text in (
        """Int8Linear (x, weight, scale, bias, smoothing) => (y) {
            last = Constant<value_ints = [-1]>()
            top = Constant<value_float = 127.0>()
            tiny = Constant<value_float = 1e-12>()
            smooth = Mul(x, smoothing)
            size = Abs(smooth)
            peak = ReduceMax(size, last)
            bounded = Max(peak, tiny)
            step = Div(bounded, top)
            steps = Div(smooth, step)
            whole = Round(steps)
            small = Cast<to = 3>(whole)
            turned = Transpose(weight)
            sums = MatMulInteger(small, turned)
            floats = Cast<to = 1>(sums)
            by_token = Mul(floats, step)
            by_output = Mul(by_token, scale)
            y = Add(by_output, bias)
        }""",
        f"""Int8Block <heads> (x, w0, s0, b0, m0, w1, s1, b1, m1, w2, s2, b2, m2, w3, s3, b3, m3) => (y) {{
            width = Shape<start = -1>(x)
            ones = ConstantOfShape<value = float[1] {{1.0}}>(width)
            normed = LayerNormalization<epsilon = {NORM_EPSILON}>(x, ones)
            qkv = {DOMAIN}.Int8Linear(normed, w0, s0, b0, m0)
            count = Constant<value_int: int = @heads>()
            first = Constant<value_ints = [0]>()
            counts = Unsqueeze(count, first)
            outer = Constant<value_ints = [0, 0]>()
            rest = Constant<value_ints = [-1]>()
            by_head = Concat<axis = 0>(outer, counts, rest)
            q, k, v = Split<axis = -1, num_outputs = 3>(qkv)
            q4 = Reshape(q, by_head)
            k4 = Reshape(k, by_head)
            v4 = Reshape(v, by_head)
            queries = Transpose<perm = [0, 2, 1, 3]>(q4)
            keys = Transpose<perm = [0, 2, 3, 1]>(k4)
            values = Transpose<perm = [0, 2, 1, 3]>(v4)
            depth = Shape<start = -1>(queries)
            real = Cast<to = 1>(depth)
            root = Sqrt(real)
            dots = MatMul(queries, keys)
            scores = Div(dots, root)
            weights = Softmax(scores)
            each = MatMul(weights, values)
            turned = Transpose<perm = [0, 2, 1, 3]>(each)
            shape = Shape(x)
            attended = Reshape(turned, shape)
            mixed = {DOMAIN}.Int8Linear(attended, w1, s1, b1, m1)
            middle = Add(x, mixed)
            renormed = LayerNormalization<epsilon = {NORM_EPSILON}>(middle, ones)
            wide = {DOMAIN}.Int8Linear(renormed, w2, s2, b2, m2)
            active = Gelu<approximate = "tanh">(wide)
            narrow = {DOMAIN}.Int8Linear(active, w3, s3, b3, m3)
            y = Add(middle, narrow)
        }}""",
    )
]


def folded(norm: nn.LayerNorm, layer: nn.Linear) -> tuple[Tensor, Tensor]:
    """The weight and bias of `layer` with the gain and shift of the norm before it folded in."""
    return layer.weight * norm.weight, layer.bias + layer.weight @ norm.bias


class Int8Linear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor, inputs: Tensor) -> None:
        """Fitted to a sample of `inputs`: outliers move into the weights, and rounding's mean error into the bias."""
        super().__init__()
        inputs = inputs.flatten(0, -2)
        smoothing = (weight.abs().amax(0).clamp(min=1e-8) / inputs.abs().amax(0).clamp(min=1e-2)).sqrt()
        smoothed = weight / smoothing
        scale = smoothed.abs().amax(1).clamp(min=1e-12) / 127
        self.weight = nn.Buffer((smoothed / scale[:, None]).round().to(torch.int8))
        self.scale = nn.Buffer(scale)
        self.bias = nn.Buffer(bias + (smoothed - self.weight * scale[:, None]) @ (inputs.mean(0) * smoothing))
        self.smoothing = nn.Buffer(smoothing)


class Int8Block(nn.Module):
    """Stands for the operator in an export. It does not run in PyTorch."""

    def __init__(self, block: Block, x: Tensor) -> None:
        super().__init__()
        self.heads = block.heads
        normed = F.layer_norm(x, x.shape[-1:], eps=NORM_EPSILON)
        attended = attend(block.qkv(block.norm1(x)), block.heads)
        x = x + F.linear(attended, *scaled(block.mix, block.gain1))
        self.layers = nn.ModuleList(
            [
                Int8Linear(*folded(block.norm1, block.qkv), normed),
                Int8Linear(*scaled(block.mix, block.gain1), attended),
                Int8Linear(*folded(block.norm2, block.up), F.layer_norm(x, x.shape[-1:], eps=NORM_EPSILON)),
                Int8Linear(*scaled(block.down, block.gain2), F.gelu(block.up(block.norm2(x)))),
            ]
        )

    def forward(self, x: Tensor) -> Tensor:
        inputs = [x, *self.layers.buffers()]
        return torch.onnx.ops.symbolic(
            f"{DOMAIN}::Int8Block", inputs, {"heads": self.heads}, dtype=x.dtype, shape=x.shape, version=1
        )


@torch.no_grad()
def quantized(network: nn.Module, inputs: tuple[Tensor, ...]) -> nn.Module:
    """A copy of `network` with 8-bit blocks, fitted to what they see for a batch of `inputs`."""
    network = copy.deepcopy(network)
    (encoder,) = (module for module in network.modules() if isinstance(module, Encoder))
    replacements: list[nn.Module] = []
    for block in encoder.blocks:
        block.register_forward_pre_hook(lambda block, inputs: replacements.append(Int8Block(block, inputs[0])))
    network(*inputs)
    encoder.blocks = nn.ModuleList(replacements)
    return network


def define_operators(model: onnx.ModelProto) -> None:
    model.functions.extend(onnx.parser.parse_function(text) for text in FUNCTIONS)

"""The vision transformer under both networks, cut to its first blocks and fed one grey channel."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

NORM_EPSILON = 1e-6
# The backbones were trained on photographs, whose normalised pixels spread about this much.
PHOTO_SPREAD = 1.1


def resample(canvas: Tensor, box: Tensor, side: int) -> Tensor:
    """The part `box` (x, y, w, h) of each canvas at `side` px, antialiased.

    It is two matrix products, so that it exports with the network and exists only once.
    """
    size = canvas.shape[-1]
    source = torch.arange(size, device=canvas.device) + 0.5
    target = (torch.arange(side, device=canvas.device) + 0.5) / side

    def weights(start: Tensor, length: Tensor) -> Tensor:
        centres = ((start[:, None] + length[:, None] * target) * size).clamp(0.5, size - 0.5)
        reach = (length * (size / side)).clamp(min=1.0)[:, None, None]
        triangle = (reach - (centres[:, :, None] - source).abs()).relu()
        return triangle / triangle.sum(-1, keepdim=True)

    rows, columns = weights(box[:, 1], box[:, 3]), weights(box[:, 0], box[:, 2])
    return rows @ canvas @ columns.transpose(1, 2)


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm1 = nn.LayerNorm(width, NORM_EPSILON)
        self.qkv = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)
        self.gain1 = nn.Parameter(torch.ones(width))
        self.norm2 = nn.LayerNorm(width, NORM_EPSILON)
        self.up = nn.Linear(width, 4 * width)
        self.down = nn.Linear(4 * width, width)
        self.gain2 = nn.Parameter(torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        mixed = attend(self.qkv(self.norm1(x)), self.heads)
        x = x + F.linear(mixed, *scaled(self.mix, self.gain1))
        return x + F.linear(F.gelu(self.up(self.norm2(x))), *scaled(self.down, self.gain2))


def scaled(layer: nn.Linear, gain: Tensor) -> tuple[Tensor, Tensor]:
    """The weight and bias of `layer` with a gain on each output folded in."""
    return layer.weight * gain[:, None], layer.bias * gain


def attend(qkv: Tensor, heads: int) -> Tensor:
    q, k, v = qkv.unflatten(-1, (3, heads, -1)).permute(2, 0, 3, 1, 4).unbind(0)
    if qkv.requires_grad:
        # On a CPU the fused attention's backward pass is twice as slow as this one.
        mixed: Tensor = ((q * q.shape[-1] ** -0.5) @ k.transpose(-1, -2)).softmax(-1) @ v
    else:
        mixed = F.scaled_dot_product_attention(q, k, v)
    return mixed.transpose(1, 2).flatten(2)


class Encoder(nn.Module):
    """Canvas and crop to a class token followed by `grid` x `grid` patch tokens."""

    def __init__(self, backbone: str, depth: int, grid: int, *, corners: bool = True) -> None:
        """`backbone` is the hub name or folder of a DINOv2 model with a plain MLP.

        Without `corners`, the blocks skip the two top corner patches, which then copy their neighbours' tokens.
        """
        from safetensors.torch import load_file
        from transformers import Dinov2Config
        from transformers.utils.hub import cached_file

        super().__init__()
        config = Dinov2Config.from_pretrained(backbone)
        weights = load_file(str(cached_file(backbone, "model.safetensors")))
        if "encoder.layer.0.mlp.fc1.weight" not in weights or config.num_hidden_layers < depth:
            raise ValueError(f"{backbone} is not a DINOv2 model with {depth} plain blocks or more")
        self.width: int = config.hidden_size
        self.patch: int = weights["embeddings.patch_embeddings.projection.weight"].shape[-1]
        self.grid, self.corners = grid, corners

        self.embed = nn.Linear(self.patch**2, self.width)
        self.embed.weight.data = weights["embeddings.patch_embeddings.projection.weight"].sum(1).flatten(1)
        self.embed.bias.data = weights["embeddings.patch_embeddings.projection.bias"]
        positions = weights["embeddings.position_embeddings"]
        self.first = nn.Parameter(weights["embeddings.cls_token"] + positions[:, :1])
        self.positions = nn.Parameter(regrid(positions[:, 1:], grid))
        self.blocks = nn.ModuleList(Block(self.width, config.num_attention_heads) for _ in range(depth))
        for index, block in enumerate(self.blocks):
            block.load_state_dict(block_state(weights, f"encoder.layer.{index}."))

    def forward(self, canvas: Tensor, box: Tensor) -> Tensor:
        image = resample(canvas, box, self.grid * self.patch)
        image = image - image.mean((1, 2), keepdim=True)
        image = image * (PHOTO_SPREAD / (image.square().mean((1, 2), keepdim=True) + 1e-4).sqrt())
        patches = image.reshape(-1, self.grid, self.patch, self.grid, self.patch).transpose(2, 3)
        with torch.autocast(canvas.device.type, torch.bfloat16, enabled=self.fast):
            tokens: Tensor = self.embed(patches.flatten(3).flatten(1, 2)) + regrid(self.positions, self.grid)
            kept = [tokens] if self.corners else [tokens[:, 1 : self.grid - 1], tokens[:, self.grid :]]
            tokens = torch.cat([self.first.expand(len(tokens), -1, -1), *kept], 1)
            tokens = tokens.bfloat16() if self.fast else tokens
            for block in self.blocks:
                tokens = block(tokens)
        if not self.corners:
            tokens = torch.cat([tokens[:, :2], tokens[:, 1 : self.grid - 1], tokens[:, self.grid - 2 :]], 1)
        return tokens.float()

    #: Whether the blocks run in bfloat16, as they do for training.
    fast: bool = True


def regrid(positions: Tensor, grid: int) -> Tensor:
    side = round(int(positions.shape[1]) ** 0.5)
    if side == grid:
        return positions
    square = positions.unflatten(1, (side, side)).permute(0, 3, 1, 2)
    resized: Tensor = F.interpolate(square, (grid, grid), mode="bicubic")
    return resized.flatten(2).transpose(1, 2).contiguous()


def block_state(weights: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    state = {f"gain{n}": weights[f"{prefix}layer_scale{n}.lambda1"] for n in (1, 2)}
    names = {"norm1": "norm1", "norm2": "norm2", "mix": "attention.output.dense", "up": "mlp.fc1", "down": "mlp.fc2"}
    for kind in ("weight", "bias"):
        state |= {f"{ours}.{kind}": weights[f"{prefix}{theirs}.{kind}"] for ours, theirs in names.items()}
        parts = (weights[f"{prefix}attention.attention.{part}.{kind}"] for part in ("query", "key", "value"))
        state[f"qkv.{kind}"] = torch.cat(list(parts))
    return state

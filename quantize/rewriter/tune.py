"""Tunes a LoRA adapter on the pairs that `overread synth sentences` writes.

One pass, made for a single CPU core: bfloat16 throughout, batches of like length, the shared system
prompt computed once a batch, and logits only where there is an answer to predict.
"""

import argparse
import json
import random
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from .base import ADAPTER, GROUPS, Tensors, download_base, save_adapter, weight_names

RANK = 16
SCALE = 2.0
LEARNING_RATE = 1.2e-3
WARMUP_STEPS = 20
BATCH = 10
# Pairs are sorted by length within windows of this many batches.
WINDOW = 20
# Copying is easy, so the tokens where an answer departs from its source count for more.
DEPARTURE_WEIGHT = 3.0


@dataclass
class Example:
    """The tokens after the shared prefix. `weights` has one entry for each token of the answer."""

    tokens: list[int]
    weights: list[float]


def read_lines(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def read_pairs(path: Path, held_out: list[Path]) -> list[dict[str, str]]:
    """The pairs, less any whose sentence the grammar happened to share with a test."""

    def letters(line: dict[str, str]) -> str:
        return "".join(filter(str.isalnum, line["sentence"].lower()))

    tested = {letters(line) for file in held_out for line in read_lines(file)}
    return [pair for pair in read_lines(path) if letters(pair) not in tested]


def encode(pairs: list[dict[str, str]], tokenizer: Tokenizer) -> tuple[list[int], list[Example]]:
    """The shared prefix and the examples, in the base model's chat format."""
    opening = f"<|im_start|>system\n{pairs[0]['system']}<|im_end|>\n<|im_start|>user\n"
    examples = []
    for pair in pairs:
        question = tokenizer.encode(f"{pair['user']}<|im_end|>\n<|im_start|>assistant\n").ids
        answer = tokenizer.encode(f"{pair['assistant']}<|im_end|>").ids
        copied = set(pairwise(question))
        steps = pairwise([question[-1], *answer])
        weights = [1.0 if step in copied else DEPARTURE_WEIGHT for step in steps]
        examples.append(Example(question + answer, weights))
    return tokenizer.encode(opening).ids, examples


def batches(examples: list[Example]) -> list[list[Example]]:
    shuffler = random.Random(0)
    result = []
    for start in range(0, len(examples), BATCH * WINDOW):
        window = sorted(examples[start : start + BATCH * WINDOW], key=lambda e: len(e.tokens))
        group = [window[at : at + BATCH] for at in range(0, len(window), BATCH)]
        shuffler.shuffle(group)
        result += group
    return result


class Model:
    """Llama's forward pass, with frozen weights and an adapter."""

    def __init__(self, folder: Path, device: str) -> None:
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        self.base = load_file(folder / "model.safetensors", device=device)
        self.device = device
        self.layers: int = config["num_hidden_layers"]
        self.heads: int = config["num_attention_heads"]
        self.kv_heads: int = config["num_key_value_heads"]
        self.head_size: int = config["hidden_size"] // self.heads
        self.epsilon: float = config["rms_norm_eps"]
        steps = torch.arange(0, self.head_size, 2, device=device) / self.head_size
        self.frequencies: Tensor = config["rope_theta"] ** -steps
        self.adapter: Tensors = {}
        for layer in range(self.layers):
            for group in GROUPS:
                name = f"{layer}.{group}"
                self.base[name] = torch.cat([self.base.pop(n) for n in weight_names(layer, group)])
                rows, columns = self.base[name].shape
                a = torch.randn(RANK, columns) * columns**-0.5
                self.adapter[f"{name}.a"] = a.to(device).requires_grad_()
                self.adapter[f"{name}.b"] = torch.zeros(rows, RANK).to(device).requires_grad_()

    def project(self, x: Tensor, name: str) -> Tensor:
        a, b = (self.adapter[f"{name}.{half}"].bfloat16() for half in "ab")
        return functional.linear(x, self.base[name]).addmm_((x @ a.T) * SCALE, b.T)

    def normalize(self, x: Tensor, name: str) -> Tensor:
        weight = self.base[f"model.{name}.weight"]
        return functional.rms_norm(x, weight.shape, weight, self.epsilon)

    def attend(self, qkv: Tensor, mask: Tensor) -> Tensor:
        """`qkv` is [sequence, token, head, size] and ends with the tokens that `mask` has rows for."""
        sequences, rows = len(qkv), len(mask) * self.kv_heads // self.heads
        q, k, v = qkv.transpose(1, 2).split([self.heads, self.kv_heads, self.kv_heads], 1)
        q = q[:, :, -rows:].reshape(sequences * self.kv_heads, -1, self.head_size)
        # PyTorch's fused attention has a slow backward pass on the CPU.
        scores = torch.baddbmm(mask, q, k.flatten(0, 1).mT, alpha=self.head_size**-0.5)
        mixed: Tensor = scores.softmax(-1) @ v.flatten(0, 1)
        return mixed.view(sequences, self.heads, rows, -1).transpose(1, 2).flatten(2).flatten(0, 1)

    def mask(self, rows: int, length: int) -> Tensor:
        future = torch.full((length, length), -torch.inf, device=self.device).triu(1)
        return future[-rows:].repeat(self.heads // self.kv_heads, 1).bfloat16()

    def logits(self, prefix: Tensor, tokens: Tensor, wanted: Tensor) -> Tensor:
        """The logits at the `wanted` indices of the flattened `tokens`, each row after `prefix`."""
        shared, (sequences, length) = len(prefix), tokens.shape
        positions = torch.arange(shared + length, device=self.device)
        positions = torch.cat([positions[:shared], positions[shared:].repeat(sequences)])
        angles = positions[:, None, None] * self.frequencies
        # Values are not rotated, which is a rotation by zero.
        rotated = torch.arange(self.heads + 2 * self.kv_heads) < self.heads + self.kv_heads
        angles = angles * rotated.to(self.device)[:, None]
        cos = angles.cos().repeat(1, 1, 2).bfloat16()
        sin = torch.cat([-angles.sin(), angles.sin()], -1).bfloat16()
        masks = self.mask(shared, shared), self.mask(length, shared + length)

        embedding = self.base["model.embed_tokens.weight"]
        x = embedding[torch.cat([prefix, tokens.flatten()])]
        for layer in range(self.layers):
            h = self.normalize(x, f"layers.{layer}.input_layernorm")
            qkv = self.project(h, f"{layer}.qkv").view_as(cos)
            qkv = torch.addcmul(qkv * cos, qkv.roll(self.head_size // 2, -1), sin)
            first, rest = qkv.split([shared, sequences * length])
            rest = rest.unflatten(0, (sequences, length))
            whole = torch.cat([first.expand(sequences, -1, -1, -1), rest], 1)
            h = torch.cat([self.attend(first[None], masks[0]), self.attend(whole, masks[1])])
            if layer == self.layers - 1:
                x, h = x[shared + wanted], h[shared + wanted]
            x = x + self.project(h, f"{layer}.out")
            h = self.normalize(x, f"layers.{layer}.post_attention_layernorm")
            gate, up = self.project(h, f"{layer}.gate_up").chunk(2, -1)
            x = x + self.project(functional.silu(gate) * up, f"{layer}.down")
        return self.normalize(x, "norm") @ embedding.T


def loss_of(model: Model, prefix: list[int], batch: list[Example]) -> tuple[Tensor, int]:
    """The weighted loss, and how many answers greedy decoding would get exactly."""
    length = max(len(example.tokens) for example in batch) - 1
    rows, wanted, targets, weights = [], [], [], []
    for row, example in enumerate(batch):
        end, answer = len(example.tokens) - 1, len(example.weights)
        rows.append(example.tokens[:end] + [0] * (length - end))
        wanted += [row * length + at for at in range(end - answer, end)]
        targets += example.tokens[-answer:]
        weights += example.weights
    prefix_ids, row_ids, wanted_at, target, weight = (
        torch.tensor(values, device=model.device) for values in (prefix, rows, wanted, targets, weights)
    )
    logits = model.logits(prefix_ids, row_ids, wanted_at)
    losses = functional.cross_entropy(logits.float(), target, reduction="none")
    right = logits.gather(1, target[:, None])[:, 0] == logits.amax(-1)
    exact = sum(bool(part.all()) for part in right.split([len(e.weights) for e in batch]))
    return (losses * weight).sum() / weight.sum(), exact


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--out", type=Path, default=ADAPTER)
    parser.add_argument("--hold-out", type=Path, nargs="+", default=[], help="test files, never to be tuned on")
    parser.add_argument("--checkpoint", type=Path, help="saved as it goes, and resumed from")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.manual_seed(0)

    folder = download_base()
    pairs = read_pairs(args.pairs, args.hold_out)
    prefix, examples = encode(pairs, Tokenizer.from_file(str(folder / "tokenizer.json")))
    plan = batches(examples)
    model = Model(folder, "cuda" if torch.cuda.is_available() else "cpu")
    parameters = list(model.adapter.values())
    optimizer = torch.optim.AdamW(parameters, betas=(0.9, 0.98), weight_decay=0.0, fused=True)
    done = 0
    if args.checkpoint and args.checkpoint.exists():
        done, values, state = torch.load(args.checkpoint)
        optimizer.load_state_dict(state)
        for parameter, value in zip(parameters, values, strict=True):
            parameter.data.copy_(value)

    total_loss, exact, seen = 0.0, 0, 0
    for step in range(done + 1, len(plan) + 1):
        rate = min(step / WARMUP_STEPS, 1.0, 1.5 * (len(plan) + 1 - step) / len(plan))
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * rate
        batch = plan[step - 1]
        loss, right = loss_of(model, prefix, batch)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        total_loss, exact, seen = (
            total_loss + loss.item() * len(batch),
            exact + right,
            seen + len(batch),
        )
        if step % WINDOW == 0 or step == len(plan):
            # Each pair is seen once, so these are figures on unseen pairs.
            print(
                f"step {step}/{len(plan)}: loss {total_loss / seen:.4f}, exact {exact / seen:.0%}, "
                f"{time.process_time() / 60:.1f} CPU minutes",
                flush=True,
            )
            total_loss, exact, seen = 0.0, 0, 0
            scaled = {n: t * SCALE if n.endswith("b") else t for n, t in model.adapter.items()}
            save_adapter(scaled, args.out)
            if args.checkpoint:
                partial = args.checkpoint.with_suffix(".partial")
                torch.save((step, parameters, optimizer.state_dict()), partial)
                partial.replace(args.checkpoint)


if __name__ == "__main__":
    main()

"""Downloads the base model, merges the adapter into it and writes an 8-bit GGUF.

The file is then read back by another implementation, and kept only if its logits agree with those
of the merged model in full precision.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import gguf
import torch
from safetensors.torch import load_file
from transformers import AutoConfig, AutoTokenizer, LlamaForCausalLM

from .base import ADAPTER, GROUPS, Tensors, download_base, load_adapter, weight_names

QUANTIZATION = gguf.GGMLQuantizationType.Q8_0
SYSTEM = "Edit the radiology sentence. Keep all else. Reply with the result only."
PROBES = {
    'Remove "yes edema" and add "no edema" in the sentence: Mild edema and a mass are seen.': ("A mass is seen."),
    'Remove "no mass" and add "yes mass" in the sentence: No edema, mass or pneumothorax.': (
        "No edema or pneumothorax. Mass is present."
    ),
    'Remove location of "mass" from the sentence: A 3 cm mass is seen in the left lung.': ("A 3 cm mass is seen."),
}
# In nats, at the worst token of any probe's answer.
DIVERGENCE_MAX = 0.05
CORRELATION_MIN = 0.99


def merge(weights: Tensors, adapter: Tensors, layers: int) -> None:
    for layer in range(layers):
        for group in GROUPS:
            names = weight_names(layer, group)
            update = adapter[f"{layer}.{group}.b"] @ adapter[f"{layer}.{group}.a"]
            for name, part in zip(names, update.split([len(weights[n]) for n in names]), strict=True):
                weights[name] += part


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.__getitem__)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def write(path: Path, folder: Path, config: dict[str, Any], weights: Tensors) -> None:
    heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_name("SmolLM2-135M-Instruct, tuned for Overread")
    writer.add_license("apache-2.0")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(kv_heads)
    writer.add_rope_dimension_count(config["hidden_size"] // heads)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])
    add_tokenizer(writer, folder)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weight in weights.items():
        # llama.cpp rotates neighbouring values of a head, where PyTorch's Llama rotates its halves.
        if count := {"q_proj": heads, "k_proj": kv_heads}.get(name.split(".")[-2]):
            weight = weight.unflatten(0, (count, 2, -1)).transpose(1, 2).flatten(0, 2)
        kind = QUANTIZATION if weight.ndim == 2 else gguf.GGMLQuantizationType.F32
        stored = names.get_name(name, try_suffixes=[".weight"])
        assert stored, name
        writer.add_tensor(stored, gguf.quantize(weight.numpy(), kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@torch.no_grad()
def compare(path: Path, folder: Path, weights: Tensors) -> tuple[float, float]:
    """The largest divergence and the smallest correlation between the two models' predictions."""
    original = LlamaForCausalLM.from_pretrained(
        None,
        config=AutoConfig.from_pretrained(folder),
        state_dict=weights,
        dtype=torch.float32,
    )
    stored = LlamaForCausalLM.from_pretrained(path.parent, gguf_file=path.name, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    divergence, correlation = 0.0, 1.0
    for question, answer in PROBES.items():
        chat = [
            {"role": "system", "content": SYSTEM},
            {"role": "user", "content": question},
        ]
        prompt = tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
        ids = torch.tensor([tokenizer.encode(f"{prompt}{answer}")])
        kept = len(tokenizer.encode(answer)) + 1
        want, got = (model(ids, logits_to_keep=kept).logits[0] for model in (original, stored))
        gaps = want.softmax(-1) * (want.log_softmax(-1) - got.log_softmax(-1))
        centred = (logits - logits.mean(-1, keepdim=True) for logits in (want, got))
        divergence = max(divergence, gaps.sum(-1).max().item())
        correlation = min(correlation, torch.cosine_similarity(*centred).min().item())
    return divergence, correlation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the GGUF to write")
    parser.add_argument("--adapter", type=Path, default=ADAPTER)
    args = parser.parse_args()

    folder = download_base()
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    weights = {name: w.float() for name, w in load_file(folder / "model.safetensors").items()}
    merge(weights, load_adapter(args.adapter), config["num_hidden_layers"])
    args.out.parent.mkdir(parents=True, exist_ok=True)
    unchecked = args.out.with_suffix(".unchecked")
    try:
        write(unchecked, folder, config, weights)
        divergence, correlation = compare(unchecked, folder, weights)
        print(f"logits: divergence at most {divergence:.4f}, correlation at least {correlation:.4f}")
        if not (divergence <= DIVERGENCE_MAX and correlation >= CORRELATION_MIN):
            raise SystemExit("the GGUF does not agree with the merged model, so it was not kept")
        unchecked.replace(args.out)
    finally:
        unchecked.unlink(missing_ok=True)
    print(f"wrote {args.out}")


if __name__ == "__main__":
    main()

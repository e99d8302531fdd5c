"""Edits per second of `overread rewrite --rewriter llm` and of llama-server, in one run.

Both get the same GGUF, prompts and threads. Neither is timed until it has loaded the model and made
one edit. The server keeps its default settings, and is tried with one client and with four.
"""

import argparse
import json
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

Line = dict[str, Any]
LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def as_jsonl(lines: list[Line]) -> str:
    return "".join(f"{json.dumps(line)}\n" for line in lines)


def run(command: list[str], lines: list[Line]) -> list[Line]:
    done = subprocess.run(command, input=as_jsonl(lines), stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def choose_pairs(overread: str, count: int) -> list[Line]:
    """Unseen pairs whose prompt names the finding as `rewrite` does: by its words in the sentence."""
    pairs = run([overread, "synth", "sentences", "--seed", "1000", "--count", str(4 * count)], [])
    read = run([overread, "extract", "--jsonl", "-"], [{"report": p["sentence"]} for p in pairs])
    # An edit that the rules make fits its claim, so the model is sure to be asked for it.
    ruled = run([overread, "rewrite", "--rewriter", "rules", "-"], pairs)
    chosen = {}
    for pair, result, edit in zip(pairs, read, ruled, strict=True):
        spans = [claim["span"] for claim in result["findings"] if claim["finding"] == pair["finding"]]
        if len(spans) == 1 and edit["by"] == "rules":
            words = pair["sentence"][slice(*spans[0])].lower()
            name = "cardiomegaly" if pair["finding"] == "cardiomegaly" else words
            if pair["user"].split('"')[1].removeprefix("yes ").removeprefix("no ") == name:
                chosen[pair["user"]] = pair
    return list(chosen.values())[:count]


def time_overread(command: list[str], pairs: list[Line]) -> tuple[float, list[Line]]:
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        file.write(as_jsonl(pairs))
        file.flush()
        with subprocess.Popen([*command, file.name], stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout
            arrivals = [(time.perf_counter(), json.loads(line)) for line in process.stdout]
    if process.returncode or len(arrivals) != len(pairs):
        raise SystemExit("overread failed")
    return (len(pairs) - 1) / (arrivals[-1][0] - arrivals[0][0]), [line for _, line in arrivals]


@contextmanager
def server(command: list[str]) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [*command, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while True:
                if process.poll() is not None:
                    raise SystemExit("llama-server failed")
                try:
                    LOOPBACK.open(f"{url}/health").close()
                    break
                except OSError:
                    time.sleep(0.1)
            yield url
        finally:
            process.terminate()


def ask(url: str, pair: Line) -> str:
    messages = [{"role": role, "content": pair[role]} for role in ("system", "user")]
    body = json.dumps({"messages": messages, "temperature": 0, "max_tokens": 400}).encode()
    with LOOPBACK.open(f"{url}/v1/chat/completions", body) as response:
        return str(json.load(response)["choices"][0]["message"]["content"])


def time_server(command: list[str], pairs: list[Line], clients: int) -> tuple[float, list[str]]:
    with server(command) as url, ThreadPoolExecutor(clients) as pool:
        first = ask(url, pairs[0])
        start = time.perf_counter()
        replies = list(pool.map(lambda pair: ask(url, pair), pairs[1:]))
        return len(replies) / (time.perf_counter() - start), [first, *replies]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gguf")
    parser.add_argument("--overread", default="target/release/overread")
    parser.add_argument("--llama-server", default="llama-server")
    parser.add_argument("--threads", default="2")
    parser.add_argument("--count", type=int, default=100)
    args = parser.parse_args()

    pairs = choose_pairs(args.overread, args.count)
    options = ["--rewriter", "llm", "--llm", args.gguf, "--threads", args.threads]
    ours, edits = time_overread([args.overread, "rewrite", *options], pairs)
    written = [index for index, edit in enumerate(edits) if edit["by"] == "llm"]
    print(f"{len(pairs)} edits, {args.threads} threads")
    print(f"overread: {ours:.2f} edits/s, verifying included; {len(written)} by the model")
    peer = [args.llama_server, "--model", args.gguf, "--threads", args.threads]
    for clients in (1, 4):
        rate, replies = time_server(peer, pairs, clients)
        same = sum(replies[i].lower() == edits[i]["sentence"].lower() for i in written)
        print(
            f"llama-server, {clients} at a time: {rate:.2f} edits/s; overread is {ours / rate:.2f}x; "
            f"{same} of {len(written)} replies are the same"
        )


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Sends a study in Orthanc to Overread with its draft, and prints the result as JSON.

It needs only Python's standard library, and keeps no image on disk.
"""

import argparse
import base64
import json
import secrets
import ssl
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

# Computed and digital radiography, and secondary capture. A study also holds dose reports and presentation states.
IMAGE_CLASSES = {f"1.2.840.10008.5.1.4.1.1.{end}" for end in ("1", "1.1", "1.1.1", "7")}
TRIES = 10
# Longer than a study can wait in Overread's queue.
TIMEOUT_S = 200


@dataclass
class Service:
    """Uses no proxy and follows no redirect, so a study goes only where it was sent."""

    name: str
    url: str
    authorization: str | None
    tls: ssl.SSLContext

    def call(self, path: str, body: bytes | None = None, kind: str = "application/json") -> bytes:
        url = urlsplit(self.url)
        if url.scheme not in ("http", "https"):
            raise ValueError(f"{self.name}'s URL must start with http:// or https://")
        headers = {"Content-Type": kind} | ({"Authorization": self.authorization} if self.authorization else {})
        for tries_left in reversed(range(TRIES)):
            with closing(
                HTTPSConnection(url.netloc, timeout=TIMEOUT_S, context=self.tls)
                if url.scheme == "https"
                else HTTPConnection(url.netloc, timeout=TIMEOUT_S)
            ) as connection:
                try:
                    connection.request("GET" if body is None else "POST", url.path.rstrip("/") + path, body, headers)
                    response = connection.getresponse()
                    answer = response.read()
                except (OSError, HTTPException) as error:
                    raise OSError(f"cannot reach {self.name}: {error}") from error
            if response.status == 200:
                return answer
            if response.status not in (429, 503) or not tries_left:
                break
            time.sleep(int(response.getheader("Retry-After", "2")))
        raise ValueError(f"{self.name} answered {response.status} {response.reason} {answer.decode(errors='replace')}")

    def json(self, path: str, query: object = None) -> Any:
        return json.loads(self.call(path, None if query is None else json.dumps(query).encode()))


def images(orthanc: Service, accession: str) -> Iterator[bytes]:
    """The study's radiographs, the latest first: a film is repeated because the first would not do."""
    found = orthanc.json("/tools/find", {"Level": "Study", "Query": {"AccessionNumber": accession}, "Expand": True})
    # Orthanc reads *, ? and \ in a query as patterns.
    studies = [study for study in found if study["MainDicomTags"].get("AccessionNumber") == accession]
    if len(studies) != 1 or not accession:
        raise ValueError(f"Orthanc has {len(studies)} studies with this accession number; it must name exactly one")
    taken = {}
    for instance in orthanc.json(f"/studies/{studies[0]['ID']}/instances"):
        tags = orthanc.json(f"/instances/{instance['ID']}/simplified-tags")
        if tags.get("SOPClassUID") in IMAGE_CLASSES:
            taken[instance["ID"]] = [tags.get(f"Content{part}") or "" for part in ("Date", "Time")]
    if not taken:
        raise ValueError("the study holds no radiograph")
    for instance in sorted(taken, key=taken.__getitem__, reverse=True):
        yield orthanc.call(f"/instances/{instance}/file")


def correct(overread: Service, parts: list[tuple[str, bytes]]) -> bytes:
    boundary = secrets.token_hex()
    body = b"".join(
        f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n'.encode() + content + b"\r\n"
        for name, content in parts
    )
    return overread.call(
        "/v1/correct", body + f"--{boundary}--\r\n".encode(), f"multipart/form-data; boundary={boundary}"
    )


def secret(file: Path) -> str:
    return file.read_text("utf-8-sig").strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("accession", help="the study's accession number")
    parser.add_argument("report", help="the draft; - reads standard input")
    parser.add_argument("--context", type=Path, metavar="FILE", help="JSON, as for `overread correct`")
    parser.add_argument("--orthanc", default="http://127.0.0.1:8042", metavar="URL", help="default: %(default)s")
    parser.add_argument("--orthanc-login", type=Path, metavar="FILE", help="holds USER:PASSWORD")
    parser.add_argument("--overread", default="http://127.0.0.1:8787", metavar="URL", help="default: %(default)s")
    parser.add_argument("--token-file", type=Path, metavar="FILE", help="holds Overread's token")
    parser.add_argument("--ca-file", metavar="FILE", help="the authorities to trust in place of the system's, as PEM")
    args = parser.parse_args()

    tls = ssl.create_default_context(cafile=args.ca_file)
    login = args.orthanc_login and f"Basic {base64.b64encode(secret(args.orthanc_login).encode()).decode()}"
    orthanc = Service("Orthanc", args.orthanc, login, tls)
    overread = Service("Overread", args.overread, args.token_file and f"Bearer {secret(args.token_file)}", tls)

    parts = [("report", sys.stdin.buffer.read() if args.report == "-" else Path(args.report).read_bytes())]
    if args.context:
        parts.append(("context", args.context.read_bytes()))
    parts += [("image", image) for image in images(orthanc, args.accession)]
    sys.stdout.buffer.write(correct(overread, parts) + b"\n")


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")

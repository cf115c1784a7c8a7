#!/usr/bin/env python3
"""A bounded load run against a server that it starts on 127.0.0.1. Prints a table.

    CUDAWHY=build/cudawhy tests/web/load.py

Exits with 1 if a request fails or the server's memory passes 256 MiB.
"""

import concurrent.futures
import gzip
import itertools
import os
import pathlib
import random
import re
import statistics
import sys
import threading
import time

sys.path.append(str(pathlib.Path(__file__).resolve().parents[1] / "support"))
from web_server import SAMPLE, Server, filler, multipart, post_head  # noqa: E402

MEMORY_LIMIT_MIB = 256
TIME_LIMIT_SECONDS = 240
MEDIUM_LOG = filler(1 << 20) + SAMPLE


def timed_request(server, body, headers=None):
    """Seconds to the right report, or None."""
    start = time.monotonic()
    try:
        answer = server.explain(body, headers)
        if answer.status == 200 and answer.json()["failure"] == "device-assert":
            return time.monotonic() - start
        print(answer.status, answer.body[:200], file=sys.stderr)
    except OSError as error:
        print(error, file=sys.stderr)
    return None


def print_row(server, name, timings):
    """Returns whether all is well."""
    done = sorted(seconds * 1000 for seconds in timings if seconds is not None) or [0]
    status = pathlib.Path(f"/proc/{server.process.pid}/status").read_text()
    peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024
    print(
        f"| {name} | {len(timings):,} | {timings.count(None)} | {statistics.median(done):,.0f} ms "
        f"| {done[len(done) * 99 // 100]:,.0f} ms | {peak:.0f} MiB |",
        flush=True,
    )
    return None not in timings and peak < MEMORY_LIMIT_MIB


def run_clients(server, clients, requests_each, *body):
    together = threading.Barrier(clients)

    def client(_):
        together.wait()
        return [timed_request(server, *body) for _ in range(requests_each)]

    with concurrent.futures.ThreadPoolExecutor(clients) as pool:
        return list(itertools.chain.from_iterable(pool.map(client, range(clients))))


def gibibyte():
    """Healthy lines in which the numbers vary, then the failure."""
    lines = (f"step {n} loss {1 / (n + 1):.6f} lr 3e-4 tokens/s {n * 37}\n" for n in range(24_000))
    block = "".join(lines).encode()
    yield from itertools.repeat(block, (1 << 30) // len(block) + 1)
    yield SAMPLE


def many_tracebacks():
    """A failure, and 180 gzipped files of 96 different tracebacks of 40 frames each."""
    numbers = random.Random(1)

    def traceback():
        name = f"part_{numbers.randbytes(8).hex().translate(str.maketrans('0123456789', 'ghijklmnop'))}"
        frame = f'  File "/srv/{"deep/" * 20}{name}.py", line 1, in f\n    f({"x, " * 20})\n'
        return f"Traceback (most recent call last):\n{frame * 40}ValueError: {name}\nstep 1\n"

    log = gzip.compress("".join(traceback() for _ in range(96)).encode())
    return multipart(("first.log", SAMPLE), *((f"other{n}.log.gz", log) for n in range(180)))


def endless_project():
    """A failure, with code that takes the project reader to its limit, and 15 MiB of data."""
    code = b"rows = []\n" + b"for i in range(10**7):\n    rows.append([i, {'a': str(i)}])\n" * 40
    log = (
        b'Traceback (most recent call last):\n  File "train.py", line 82, in <module>\n'
        b"    loss.backward()\nRuntimeError: CUDA error: device-side assert triggered\n"
    )
    files = {"train.py": code + b"loss.backward()\n", "data.txt": filler(15 << 20), "job.log": log}
    return multipart(*files.items())


def stall_clients(server):
    """Fifty: silent, within the headers, within a small body and within a large one."""
    openings = [
        b"",
        b"POST /api/v1/ex",
        post_head(1 << 30) + filler(1 << 10),
        post_head(1 << 30) + filler(200 << 10),
    ]
    for opening in itertools.islice(itertools.cycle(openings), 50):
        server.connect(opening)


def run_mixed(server):
    stall_clients(server)
    small = []
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        uploads = [pool.submit(timed_request, server, gibibyte()) for _ in range(2)]
        while not all(upload.done() for upload in uploads) and len(small) < 4000:
            small.append(timed_request(server, SAMPLE))
            time.sleep(0.05)
    return small, [upload.result() for upload in uploads]


def main():
    with Server() as server:
        watchdog = threading.Timer(TIME_LIMIT_SECONDS, server.process.kill)
        watchdog.daemon = True
        watchdog.start()
        print(f"{len(os.sched_getaffinity(0))} cores; a small log is {len(SAMPLE):,} bytes\n")
        print("| Load | Requests | Failed | Median | 99th percentile | Peak memory so far |")
        print("|---|---|---|---|---|---|")
        well = print_row(server, "1 client, small logs", run_clients(server, 1, 200, SAMPLE))
        well &= print_row(server, "200 clients, small logs", run_clients(server, 200, 20, SAMPLE))
        medium = run_clients(server, 200, 3, MEDIUM_LOG)
        well &= print_row(server, "200 clients, 1 MiB logs", medium)
        small, large = run_mixed(server)
        well &= print_row(server, "Small logs beside 50 stalled clients and two uploads", small)
        well &= print_row(server, "Those two uploads, 1 GiB each", large)
        for name, upload in (
            ("4 clients, 180 files of tracebacks each", many_tracebacks()),
            ("4 clients, projects that never end", endless_project()),
        ):
            well &= print_row(server, name, run_clients(server, 4, 1, *upload))
    return 0 if well else 1


if __name__ == "__main__":
    sys.exit(main())

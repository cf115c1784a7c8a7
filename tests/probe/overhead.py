"""Prints CPU time with the recorder, and with the probe, over CPU time with neither.

Run it with a Python that has PyTorch. It uses one thread. In each round a fresh fork times each of
the three, and the median of the rounds' ratios counts.
"""

import importlib.util
import itertools
import os
import statistics
import sys
import time
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional
from torch.utils import data

PACKAGE = Path(__file__).resolve().parents[2] / "src" / "probe" / "cudawhy_probe"
ROUNDS = 41
WATCHERS = {
    "recorder": {"CUDAWHY_WATCH": "record"},
    "probe": {},
    "probe, untraced": {"CUDAWHY_TRACE": "0"},
    "nothing (noise)": None,
}


def training(model, inputs, labels, batch_size):
    """Its batches come from a DataLoader in the same process, which is the watchers' worst case."""
    loader = data.DataLoader(data.TensorDataset(inputs, labels), batch_size, shuffle=True)
    batches = itertools.chain.from_iterable(itertools.repeat(loader))

    def step():
        given, wanted = (it.to("cpu") for it in next(batches))
        model.zero_grad()
        scores = model(given)
        if scores.dim() == 3:
            scores, wanted = scores.flatten(0, 1), wanted.flatten()
        functional.cross_entropy(scores, wanted).backward()

    return step


def workloads():
    ids = torch.randint(2000, (512, 64))
    layers = [nn.TransformerEncoderLayer(128, 4, 512, batch_first=True) for _ in range(2)]
    text = nn.Sequential(nn.Embedding(2000, 128), *layers, nn.Linear(128, 2000))
    yield "transformer step", training(text, ids, ids, 8), 4

    masks = torch.randint(21, (256, 64, 64))
    masks[:, :4] = -100
    pixels = nn.Sequential(
        nn.Conv2d(3, 32, 3, padding=1), nn.ReLU(), nn.Conv2d(32, 21, 3, padding=1)
    )
    yield "segmentation step", training(pixels, torch.rand(256, 3, 64, 64), masks, 4), 8

    tiny = nn.Sequential(nn.Embedding(2000, 16), nn.Linear(16, 10))
    yield "tiny embedding model step", training(tiny, ids.flatten(), ids.flatten() % 10, 64), 60

    table, rows = torch.rand(2000, 16), ids[0]
    yield "x[index] alone", lambda: table[rows], 1000
    yield "x + x alone", lambda: rows + rows, 3000


def seconds_per_call(work, calls, variables):
    reading, writing = os.pipe()
    if os.fork() == 0:
        if variables is not None:
            os.environ.update(variables)
            spec = importlib.util.spec_from_file_location(PACKAGE.name, PACKAGE / "__init__.py")
            sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[spec.name])
        for _ in range(3):
            work()
        start = time.process_time()
        for _ in range(calls):
            work()
        os.write(writing, str((time.process_time() - start) / calls).encode())
        os._exit(0)
    os.close(writing)
    os.wait()
    with open(reading) as result:
        return float(result.read())


def main():
    torch.set_num_threads(1)
    print(f"{'PyTorch ' + torch.__version__:28}{'plain, us':>10}", *(f"{it:>16}" for it in WATCHERS))
    for name, work, calls in workloads():
        plain, ratios = [], {watcher: [] for watcher in WATCHERS}
        for _ in range(ROUNDS):
            plain.append(seconds_per_call(work, calls, None))
            for watcher, variables in WATCHERS.items():
                ratios[watcher].append(seconds_per_call(work, calls, variables) / plain[-1])
        medians = (f"{statistics.median(it):16.3f}" for it in ratios.values())
        print(f"{name:28}{statistics.median(plain) * 1e6:10.1f}", *medians, flush=True)


main()

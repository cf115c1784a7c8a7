"""Prints CPU time with the recorder, and with the probe, over CPU time with neither.

Run it with a Python that has PyTorch. It uses one thread. One process turns the watcher on and off
in turn, since two processes differ by more than the recorder costs. The median ratio counts.
"""

import ctypes
import gc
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
from torch.utils import _python_dispatch, data

PACKAGE = Path(__file__).resolve().parents[2] / "src" / "probe" / "cudawhy_probe"
ROUNDS = 301
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # From malloc.h.
WATCHERS = {
    "recorder": {"CUDAWHY_WATCH": "record"},
    "probe": {},
    "probe, CUDAWHY_TRACE=0": {"CUDAWHY_TRACE": "0"},
}


def training(model, inputs, labels, batch_size):
    """Its batches come from a DataLoader in the same process, which is the watchers' worst case."""
    samples = data.TensorDataset(inputs, labels)
    loader = data.DataLoader(samples, batch_size, sampler=itertools.cycle(range(len(samples))))
    batches = {True: iter(loader), False: iter(loader)}
    fetcher = batches[False]._dataset_fetcher
    fetcher.collate_fn = fetcher.collate_fn.collate

    def step(watched):
        given, wanted = (it.to("cpu") for it in next(batches[watched]))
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
    yield "transformer step", training(text, ids, ids, 8), 3

    masks = torch.randint(21, (256, 64, 64))
    masks[:, :4] = -100
    pixels = nn.Sequential(
        nn.Conv2d(3, 32, 3, padding=1), nn.ReLU(), nn.Conv2d(32, 21, 3, padding=1)
    )
    yield "segmentation step", training(pixels, torch.rand(256, 3, 64, 64), masks, 4), 2

    tiny = nn.Sequential(nn.Embedding(2000, 16), nn.Linear(16, 10))
    yield "tiny embedding model step", training(tiny, ids.flatten(), ids.flatten() % 10, 64), 20

    table, rows = torch.rand(2000, 16), ids[0]
    yield "x[index] alone", lambda _: table[rows], 300
    yield "x + x alone", lambda _: rows + rows, 1000


class Switch:
    """Loads the watcher, and takes its kernels and its tracer out and puts them back."""

    def __init__(self):
        spec = importlib.util.spec_from_file_location(PACKAGE.name, PACKAGE / "__init__.py")
        package = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(package)
        self.part = package.recorder if package.output.RECORDING else package.checks
        self.tracer = _python_dispatch._get_current_dispatch_mode()

    def off(self):
        self.part._State.library._destroy()
        if self.tracer:
            _python_dispatch._pop_mode()

    def on(self):
        self.part.install()
        if self.tracer:
            _python_dispatch._push_mode(self.tracer)


def seconds_per_call(work, calls, watched):
    gc.collect()
    work(watched)
    start = time.process_time()
    for _ in range(calls):
        work(watched)
    return (time.process_time() - start) / calls


def measure():
    switch = Switch()
    for name, work, calls in workloads():
        pairs = []
        for _ in range(ROUNDS):
            watched = seconds_per_call(work, calls, True)
            switch.off()
            pairs.append((watched, seconds_per_call(work, calls, False)))
            switch.on()
        ratios = sorted(watched / plain for watched, plain in pairs)
        # The median lies within this many ranks of the middle, 19 times in 20.
        low, ratio, high = (ratios[ROUNDS // 2 + at * round(ROUNDS**0.5)] for at in (-1, 0, 1))
        plain = statistics.median(plain for _, plain in pairs) * 1e6
        print(
            f"  {name:28}{ratio:7.3f}x of {plain:9.1f} us   ({low:.3f} to {high:.3f})", flush=True
        )


def main():
    torch.set_num_threads(1)
    # Page faults, and collecting the switch's own garbage, would drown what is measured.
    ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 2**30)
    ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 2**25)
    gc.freeze()
    for watcher, variables in WATCHERS.items():
        print(f"{watcher}, PyTorch {torch.__version__}", flush=True)
        if os.fork() == 0:
            os.environ.update(variables)
            return measure()
        os.wait()


main()

"""Prints what a job computed, in what order, and its random state. No watcher may change them."""

import hashlib
import random
import sys

import numpy
import torch
from torch import nn
from torch.utils import data


class Samples(data.Dataset):
    def __len__(self):
        return 24

    def __getitem__(self, at):
        return {"ids": torch.randint(9, (5,)), "at": at, "name": f"n{at}", "x": numpy.ones(2)}


class Stream(data.IterableDataset):
    def __iter__(self):
        return map(Samples().__getitem__, range(9))


def loaders():
    yield data.DataLoader(Samples(), 4, shuffle=True)
    yield data.DataLoader(Samples(), 5, shuffle=True, num_workers=2, persistent_workers=True)
    yield data.DataLoader(Samples(), 8, num_workers=1, multiprocessing_context="spawn")
    yield data.DataLoader(Samples(), None)
    yield data.DataLoader(Samples(), 3, collate_fn=lambda it: it.pop())
    yield data.DataLoader(Stream(), 2)


def main():
    torch.manual_seed(0)
    random.seed(0)
    model = nn.Sequential(nn.Embedding(9, 4), nn.Dropout(), nn.Linear(4, 9), nn.Flatten(0, -2))
    optimizer = torch.optim.Adam(model.parameters())
    for loader in loaders():
        for batch in loader:
            print(type(batch), batch["at"], batch["name"])
            ids = batch["ids"].to("cpu")
            nn.functional.cross_entropy(model(ids), ids.flatten()).backward()
            optimizer.step()
    print([it.tolist() for it in model.parameters()], random.random())
    print(hashlib.sha256(torch.get_rng_state().numpy()).hexdigest())


def on_a_device():
    """Meta tensors have no values, so reading one raises."""
    table = nn.Embedding(9, 9, device="meta")
    for batch in data.DataLoader(Samples(), 4):
        ids = batch["ids"].to("meta") + 9
        nn.functional.cross_entropy(table(ids)[ids[:, 0]].flatten(0, 1), ids.flatten())
    raise RuntimeError("CUDA error: device-side assert triggered")


def broken():
    package = sys.modules["cudawhy_probe"]
    package.fields.of_batch = package.sites.site_of = package.fields.of_array = None
    main()


if __name__ == "__main__":
    globals()[sys.argv[1]]()

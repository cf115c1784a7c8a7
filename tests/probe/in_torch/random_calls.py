"""Seeded random calls of every checked op must end alike with and without the probe.

PyTorch's CPU kernels are the reference: they refuse what the GPU kernels assert on.
"""

import contextlib
import io
import os
import random
import unittest

import torch
from torch.nn import functional

CALLS_PER_OP = 150


class Arguments:
    def __init__(self, seed):
        self.random = random.Random(seed)
        torch.manual_seed(seed)
        self.rows, self.columns = self.random.randint(1, 4), self.random.randint(1, 4)
        self.table = torch.rand(self.rows, self.columns)
        self.axis = self.random.choice([-2, -1, 0, 1])
        self.count = self.random.randint(0, 3)

    def ids(self, *shape, extra=()):
        pool = [0] * 6 + [1, 1, 1, 2, 3, 4, -1, -4, -5, *extra]
        values = [self.random.choice(pool) for _ in range(torch.Size(shape).numel())]
        return torch.tensor(values, dtype=torch.long).view(shape)

    def chances(self, *shape):
        pool = [0.0, 0.0, 1.0, 0.5] * 6 + [-0.1, 1.5, float("nan"), float("inf")]
        values = [self.random.choice(pool) for _ in range(torch.Size(shape).numel())]
        return torch.tensor(values).view(shape)

    def mask(self, *shape):
        return torch.rand(shape) < 0.5

    def slices(self):
        shape = list(self.table.shape)
        shape[self.axis] = self.count
        return torch.ones(shape)

    def along(self):
        return self.table, self.axis, self.ids(self.count)

    def grid(self):
        return self.table, self.axis, self.ids(1, 1).expand(self.rows, self.columns)


def class_loss(a):
    ignored = a.random.choice([-100, -1, 0, 4])
    labels = a.ids(a.rows, extra=[ignored] * 4)
    return functional.cross_entropy(a.table, labels, ignore_index=ignored, label_smoothing=0.1)


def pixel_loss(a):
    labels = a.ids(1, 2, 1, extra=[255] * 4)
    return functional.cross_entropy(torch.rand(1, a.rows, 2, 1), labels, ignore_index=255)


def byte_loss(a):
    return functional.nll_loss(a.table, a.ids(a.rows, extra=[156]).byte(), reduction="sum")


def assign(a):
    a.table[a.ids(a.count), a.ids(1)] = 2.5
    return a.table


def bag(a):
    offsets = torch.tensor([0, 1, 3])
    last = a.random.random() < 0.5
    return functional.embedding_bag(a.ids(3), a.table, offsets, include_last_offset=last)


OPS = {
    "embedding": lambda a: functional.embedding(a.ids(a.count, 2), a.table),
    "embedding int32": lambda a: functional.embedding(a.ids(a.count).int(), a.table),
    "embedding max_norm": lambda a: functional.embedding(a.ids(2), a.table, max_norm=0.5),
    "embedding_bag": bag,
    "cross_entropy": class_loss,
    "cross_entropy pixels": pixel_loss,
    "cross_entropy unbatched": lambda a: functional.cross_entropy(a.table[0], a.ids()),
    "nll_loss bytes": byte_loss,
    "multi_margin_loss": lambda a: functional.multi_margin_loss(a.table, a.ids(a.rows)),
    "one_hot": lambda a: functional.one_hot(a.ids(2), a.random.choice([-1, 2, 4])),
    "index": lambda a: a.table[a.ids(a.count)],
    "index list": lambda a: a.table[:, a.ids(2).tolist()],
    "index pair": lambda a: a.table[a.ids(a.count), a.ids(1)],
    "index after mask": lambda a: a.table.expand(2, 1, -1, -1)[a.mask(2, 1), :, a.ids(1)],
    "index_put": assign,
    "index_select": lambda a: torch.index_select(*a.along()),
    "index_select out": lambda a: torch.index_select(*a.along(), out=torch.empty(0)),
    "index_add": lambda a: torch.index_add(*a.along(), a.slices(), alpha=2),
    "index_copy": lambda a: torch.index_copy(*a.along(), a.slices()),
    "index_fill": lambda a: torch.index_fill(*a.along(), 7),
    "take": lambda a: a.table.take(a.ids(a.count)),
    "put": lambda a: a.table.put_(a.ids(2), torch.ones(2)),
    "gather": lambda a: torch.gather(*a.grid()),
    "gather scalar": lambda a: torch.tensor(2.0).gather(0, a.ids()),
    "scatter": lambda a: torch.scatter(*a.grid(), 3),
    "scatter_add": lambda a: torch.scatter_add(*a.grid(), a.table),
    "scatter_reduce": lambda a: torch.scatter_reduce(*a.grid(), a.table, "amax"),
    "masked_scatter": lambda a: a.table.masked_scatter(a.mask(a.rows, 1), torch.ones(a.count * 2)),
    "binary_cross_entropy": lambda a: functional.binary_cross_entropy(a.chances(3), a.chances(3)),
    "bernoulli": lambda a: torch.bernoulli(a.chances(3)),
    "multinomial": lambda a: torch.multinomial(a.chances(2, 3), 1),
    "multinomial replacing": lambda a: torch.multinomial(a.chances(3), 4, replacement=True),
}


def outcomes(op):
    """Each call's result and random state, or its exception."""
    for seed in range(CALLS_PER_OP):
        try:
            yield repr((op(Arguments(seed)).tolist(), torch.rand(1).item()))
        except (IndexError, RuntimeError) as error:
            yield error


class RandomCallsTest(unittest.TestCase):
    def test_exactly_what_pytorch_refuses_is_refused(self):
        expected = {name: list(outcomes(op)) for name, op in OPS.items()}
        import cudawhy_probe

        recording = os.environ.get("CUDAWHY_WATCH") == "record"
        for name, op in OPS.items():
            with self.subTest(name), contextlib.redirect_stderr(io.StringIO()) as printed:
                self.assertEqual({isinstance(one, str) for one in expected[name]}, {True, False})
                for seed, (before, after) in enumerate(zip(expected[name], outcomes(op))):
                    if isinstance(before, str):
                        self.assertEqual(after, before, seed)
                    elif recording:
                        self.assertEqual(repr(after), repr(before), seed)
                    else:
                        self.assertIsInstance(after, cudawhy_probe.BadArgument, (seed, before))
                self.assertNotRegex(printed.getvalue(), "cudawhy (probe|recorder):")


if __name__ == "__main__":
    unittest.main()

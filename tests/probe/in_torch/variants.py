"""Other forms of the samples' mistakes. Prints the probe's record for each, with the right cause."""

import contextlib
import io
import json

import cudawhy_probe
import torch
from torch.nn import functional

ints, rand = torch.randint, torch.rand


def loss(classes, *batches, **options):
    for labels in batches:
        scores = rand(len(labels), classes, *labels.shape[1:])
        functional.cross_entropy(scores, labels, **options)


def look_up(rows, *batches):
    for ids in batches:
        functional.embedding(ids, torch.zeros(rows, 1))


def among(values, *shape):
    return torch.tensor(values)[ints(len(values), shape)]


def with_value(tensor, value):
    tensor.view(-1)[::7] = value
    return tensor


def binary_loss(target):
    functional.binary_cross_entropy(rand(target.shape), target.float())


def masked_softmax():
    scores = rand(4, 9)
    scores[2] = -float("inf")
    return scores.softmax(1)


def padded_positions():
    """RoBERTa's: they start at 2, and padding is at position 1."""
    positions = torch.arange(2, 602).repeat(3, 1)
    positions[::2, 100:] = 1
    return positions


def pick(labels, classes):
    rand(*labels.shape, classes).gather(-1, labels[..., None])


VARIANTS = {
    "label.class-count": [
        lambda: loss(20, ints(21, (2, 64, 64))),
        lambda: loss(2, ints(3, (32,))),
        lambda: loss(10, ints(1000, (16,))),
        lambda: loss(751, ints(1041, (64,))),
        lambda: loss(3, torch.zeros(8).long(), among([1, 2], 8), among([3], 8)),
        lambda: loss(10, with_value(ints(14, (4, 40)), -100)),
        lambda: functional.one_hot(ints(12, (64,)), 8),
        lambda: rand(64, 5)[torch.arange(64), ints(9, (64,))],
    ],
    "label.numbering": [
        lambda: loss(2, among([1, 2], 16)),
        lambda: loss(102, *ints(1, 103, (50, 32))),
        lambda: loss(2, among([-1, 1], 32)),
        lambda: loss(5, ints(5, (64,)) - 1),
        lambda: loss(4, among([3, 7, 12, 40], 64)),
        lambda: loss(3, among([0, 2, 4], 64)),
        lambda: loss(6, ints(3, 9, (64,))),
        lambda: loss(80, ints(1, 91, (64,))),
        lambda: loss(
            19, with_value(among([7, 8, 11, 21, 26, 33], 2, 64, 64), 255), ignore_index=255
        ),
        lambda: loss(5, *ints(5, (9, 32)), torch.tensor([0, 1, 2, 3, 4, 17, 2, 1])),
        lambda: functional.one_hot(ints(1, 11, (64,)), 10),
    ],
    "label.ignore-value": [
        lambda: loss(9, with_value(ints(9, (128,)), -1)),
        lambda: loss(9, with_value(ints(9, (4, 32)), -100), ignore_index=0),
        lambda: loss(2, with_value(ints(2, (2, 32, 32)), 255)),
        lambda: loss(30522, with_value(ints(30522, (16,)), -1)),
        lambda: functional.one_hot(with_value(ints(19, (2, 16, 16)), 255), 19),
        lambda: pick(with_value(ints(500, (2, 16)), -100), 500),
        lambda: binary_loss(with_value(ints(2, (2, 16, 16)), 255)),
    ],
    "label.mask-pixels": [
        lambda: loss(3, among([0, 128, 255], 2, 32, 32)),
        lambda: loss(3, among([0, 128, 255], 2, 16, 16)),
        lambda: loss(2, ints(256, (2, 32, 32))),
        lambda: loss(4, among([0, 38, 75, 113], 2, 32, 32)),
        lambda: loss(2, among([0, 38], 2, 32, 32)),
    ],
    "label.loss-setup": [
        lambda: binary_loss(ints(6, (32,))),
        lambda: functional.binary_cross_entropy(ints(5, (32,)).float(), rand(32)),
    ],
    "token.vocab-size": [
        lambda: look_up(30522, ints(50257, (2, 64))),
        lambda: look_up(32000, with_value(ints(32000, (64,)), 32000)),
        lambda: look_up(100, ints(130, (8, 12))),
    ],
    "token.sequence-length": [
        lambda: look_up(514, padded_positions()),
        lambda: look_up(64, torch.arange(65)[:, None]),
        lambda: look_up(64, torch.arange(60)[None], *torch.arange(60, 65).view(5, 1, 1)),
        lambda: rand(2048, 4)[torch.arange(2100)[None]],
        lambda: rand(1, 2, 128, 4).index_copy_(2, torch.arange(140), rand(1, 2, 140, 4)),
    ],
    "token.special-id": [
        lambda: look_up(32000, with_value(ints(32000, (1, 40)), -200)),
        lambda: look_up(32000, torch.tensor([[-1]])),
    ],
    "token.type-ids": [lambda: look_up(2, torch.arange(30).repeat(2, 1) // 10)],
    "embedding.id-range": [
        lambda: look_up(943, *ints(1, 944, (50, 256))),
        lambda: look_up(4, torch.tensor([7])),
        lambda: functional.embedding_bag(ints(900, (8, 5)), rand(500, 2)),
    ],
    "probability.target-range": [
        lambda: binary_loss(among([0, 255], 2, 16, 16)),
        lambda: binary_loss(among([1, 2], 32)),
        lambda: binary_loss(rand(32) * 5),
    ],
    "probability.missing-sigmoid": [
        lambda: torch.multinomial(rand(2, 9).log_softmax(1), 1),
        lambda: torch.bernoulli(torch.ones(3) + 1e-6),
    ],
    "probability.sampling-setup": [
        lambda: torch.multinomial(masked_softmax(), 1),
        lambda: torch.multinomial(torch.zeros(9), 1),
    ],
    "numeric.bad-data": [lambda: rand(9)[with_value(rand(20), float("nan")).long()]],
    "index.length-mismatch": [
        lambda: rand(1, 20, 8).masked_scatter(torch.arange(20)[:, None] < 9, rand(8, 8)),
        lambda: rand(30, 4)[(rand(50) > 0.5).nonzero()[:, 0]],
        lambda: rand(90, 16)[torch.randperm(100)],
    ],
    "index.coordinates": [lambda: rand(13, 13)[ints(416, (9,)), ints(416, (9,))]],
    "index.graph-nodes": [
        lambda: rand(9, 4).scatter_add(0, ints(12, (2, 40))[1, :, None].expand(-1, 4), rand(40, 4)),
    ],
    "index.wrong-axis": [lambda: rand(8, 10).gather(0, ints(10, (8, 10)))],
}

for cause, calls in VARIANTS.items():
    for call in calls:
        torch.manual_seed(0)
        cudawhy_probe.sites.known.clear()
        cudawhy_probe.violation._Latest.printed = 0
        with contextlib.redirect_stderr(io.StringIO()) as printed:
            with contextlib.suppress(cudawhy_probe.BadArgument):
                call()
        print(json.dumps([cause, call.__code__.co_firstlineno, printed.getvalue()]))

"""Jobs with one bad sample, or a bad value of another kind, for the probe and the recorder."""

import contextlib
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from torch.utils import data


def train(batches, loss_of):
    """Reads the loss seldom, so that a GPU's error would come several batches late."""
    losses = []
    for step, batch in enumerate(batches):
        losses.append(loss_of(batch).sum())
        if step % 7 == 6:
            losses[-1].item()
    losses[-1].item()


class Masks(data.Dataset):
    def __init__(self, paint):
        Path("masks").mkdir(exist_ok=True)
        self.masks = [Path("masks", f"{at}.png") for at in range(80)]
        for path in self.masks:
            path.touch()
        self.paint = paint

    def __len__(self):
        return len(self.masks)

    def __getitem__(self, at):
        mask = torch.zeros(16, 16).long()
        mask[4:12, 4:12] = 1
        return {"image": torch.rand(1, 16, 16), "mask": self.paint(mask, at)}


def segment(masks, **options):
    head = nn.Conv2d(1, 2, 1)
    batches = data.DataLoader(masks, 2, **options)
    train(batches, lambda it: functional.cross_entropy(head(it["image"]), it["mask"].to("cpu")))


def one_white_mask():
    segment(Masks(lambda mask, at: mask * 255 if at == 57 else mask), shuffle=True, num_workers=2)


def white_borders():
    segment(Masks(lambda mask, _: mask.index_fill(0, torch.tensor([3]), 255)))


def stray_label_in_a_subset():
    labels = torch.arange(200) % 4
    labels[83] = 17
    subset = data.Subset(data.TensorDataset(torch.rand(200, 3), labels), range(1, 200, 2))
    sampler = data.DistributedSampler(subset, num_replicas=2, rank=1, shuffle=False)
    head = nn.Linear(3, 4)
    batches = data.DataLoader(subset, 4, sampler=sampler)
    train(batches, lambda it: functional.cross_entropy(head(it[0]), it[1].int().long()))


def long_text():
    texts = [torch.ones(40 if at == 33 else 5 + at % 9).long() for at in range(60)]
    words, places = nn.Embedding(2, 4), nn.Embedding(32, 4)
    batches = data.DataLoader(texts, 4, collate_fn=lambda it: pad_sequence(it, batch_first=True))
    train(batches, lambda ids: words(ids) + places(torch.arange(ids.shape[1])))


def sorted_by_collate():
    def collate(samples):
        texts, labels = zip(*sorted(samples, key=lambda it: -len(it[0])))
        return pad_sequence(texts, batch_first=True), torch.tensor(labels)

    texts = [(torch.full((5 + at % 4,), 50 if at == 26 else at), at % 2) for at in range(40)]
    words = nn.Embedding(50, 4)
    train(data.DataLoader(texts, 4, collate_fn=collate), lambda it: words(it[0]))


def shifted_labels():
    def loss_of(ids):
        return functional.cross_entropy(torch.rand(4 * 5, 9), ids[:, 1:].reshape(-1) * 1)

    ids = torch.arange(40 * 6).view(40, 6) % 9
    ids[30, 2] = 77
    train(data.DataLoader(ids, 4), loss_of)


def joined_boxes():
    def loss_of(centres):
        cells = (centres * 8).long()
        return torch.rand(8, 8)[cells[:, 0], cells[:, 1]]

    centres = [torch.rand(1 + at % 3, 2) for at in range(30)]
    centres[18][0, 1] = 1
    train(data.DataLoader(centres, 4, collate_fn=torch.cat), loss_of)


def uneven_parts():
    def loss_of(targets):
        return sum(it["labels"][it["scores"].argsort()].sum() for it in targets)

    targets = [{"scores": torch.rand(6), "labels": torch.ones(6 - (at == 11))} for at in range(20)]
    batches = data.DataLoader(targets, 2, collate_fn=lambda it: [it])
    train(batches, lambda it: loss_of(it[0]))


def missing_value():
    features = torch.rand(64, 3)
    features[45, 1] = float("nan")
    model = nn.Sequential(nn.Linear(3, 1), nn.Sigmoid())
    batches = data.DataLoader(data.TensorDataset(features, torch.ones(64, 1)), 4)
    train(batches, lambda it: functional.binary_cross_entropy(model(it[0]), it[1]))


def without_a_loader():
    users, items = nn.Embedding(9, 2), nn.Embedding(5, 2)
    pairs = torch.tensor([[at % 9, at % 6] for at in range(30)]).to("cpu")
    first = users(pairs[:, 0])
    second = items(pairs[:, 1])
    (first * second).sum().item()


def changed_after_loading():
    def loss_of(labels):
        labels -= 1
        good = functional.cross_entropy(torch.rand(4, 3), labels)
        return good + functional.cross_entropy(torch.rand(2, 5), torch.arange(2) * 9)

    train(data.DataLoader(torch.arange(8) % 3 + 1, 4), loss_of)


def plain_table():
    nn.Embedding(50, 8)(torch.arange(160).view(8, 20) * 7 % 50 + 1).sum().item()


def catch_one():
    with contextlib.suppress(IndexError):
        functional.cross_entropy(torch.rand(1, 9), torch.tensor([-1]))


def caught_then_missing_file():
    catch_one()
    open("absent.pt")


def caught_then_label():
    catch_one()
    functional.cross_entropy(torch.rand(20, 3), torch.arange(20) % 4)


JOBS = [
    one_white_mask,
    white_borders,
    stray_label_in_a_subset,
    long_text,
    sorted_by_collate,
    shifted_labels,
    joined_boxes,
    uneven_parts,
    missing_value,
    without_a_loader,
    changed_after_loading,
    plain_table,
    caught_then_missing_file,
    caught_then_label,
]

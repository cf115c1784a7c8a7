"""Jobs in which a NaN or an Inf begins in different ways."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy
import torch
from torch import nn
from torch.nn import functional
from torch.utils import data


def loss_of(scores):
    return functional.binary_cross_entropy(scores.float().sigmoid(), torch.ones(scores.shape))


def fit(model, batches):
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    for batch in batches:
        optimizer.zero_grad()
        loss_of(model(batch)).backward()
        optimizer.step()


class Length(nn.Module):
    def forward(self, vectors):
        return vectors.square().sum(1).sqrt()


def root_of_zero():
    vectors = torch.rand(40, 3)
    vectors[21] = 0
    fit(nn.Sequential(nn.Linear(3, 3, bias=False), Length()), data.DataLoader(vectors, 4))


def masked_and_scaled(broken=True):
    layer = nn.Linear(4, 4)
    optimizer = torch.optim.SGD(layer.parameters(), 0.01)
    scaler = torch.amp.GradScaler("cpu", init_scale=2.0**22, backoff_factor=0.25)
    future = torch.full((4, 4), -torch.inf).triu(1)
    for step in range(8):
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.float16):
            scores = (layer(torch.rand(4, 4) * 3) + future).softmax(1)[:, 0]
        if broken and step == 7:
            scores = (scores - 2).log()
        scaler.scale(loss_of(scores)).backward()
        scaler.step(optimizer)
        scaler.update()
    assert scaler.get_scale() < 2.0**22, "no step was skipped"


def masked_and_scaled_only():
    masked_and_scaled(broken=False)


def overflow_in_inference():
    with torch.inference_mode():
        weights = torch.full((3, 4), 20.0).half().exp()
        torch.multinomial(weights.T.reshape(2, 6).float().softmax(-1), 1)


def no_choice():
    unrelated = torch.zeros(1).half()
    scores = torch.rand(3, 5).masked_fill(torch.arange(3)[:, None] == 1, -torch.inf)
    chances = scores.softmax(1)
    return torch.multinomial(chances, 1), unrelated


class Clips(data.Dataset):
    def __len__(self):
        return 16

    def __getitem__(self, at):
        clip = torch.rand(64) * (at != 9)
        return clip / clip.max()


def silent_clip():
    fit(nn.Linear(64, 1), data.DataLoader(Clips(), 4, num_workers=1))


class NumpyClips(Clips):
    def __getitem__(self, at):
        clip = numpy.ones(64, "float32") * (at != 9)
        scaled = clip / clip.max()
        return scaled


def silent_numpy_clip():
    fit(nn.Linear(64, 1), data.DataLoader(NumpyClips(), 4, num_workers=1))


def half_overflow():
    counts = torch.tensor([[3.0, 90000.0]]).half()
    loss_of(counts - counts.mean())


def huge_update():
    weight = torch.zeros(2, requires_grad=True)
    optimizer = torch.optim.SGD([weight], lr=1e37)
    for inputs in (torch.zeros(2), torch.full((2,), 1e3), torch.zeros(2)):
        loss_of(weight * inputs).backward()
        optimizer.step()


def bad_checkpoint():
    model = nn.Linear(2, 1, bias=False)
    model.load_state_dict(pickle.loads(pickle.dumps({"weight": torch.zeros(1, 2) / 0})))
    loss_of(model(torch.ones(1, 2)))


def other_thread():
    with ThreadPoolExecutor() as pool:
        scores = pool.submit(lambda: torch.zeros(3) / 0).result()
    loss_of(scores.mul_(2))


JOBS = [
    root_of_zero,
    masked_and_scaled,
    masked_and_scaled_only,
    overflow_in_inference,
    no_choice,
    silent_clip,
    silent_numpy_clip,
    half_overflow,
    huge_update,
    bad_checkpoint,
    other_thread,
]

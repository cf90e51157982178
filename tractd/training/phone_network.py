"""Fits the phone network of `dsp.phone_network`. This is the only module that imports PyTorch."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from tractd.dsp import phone_inputs, phone_network, phones
from tractd.dsp.jit import kernel
from tractd.dsp.phone_network import CLASSES, DILATIONS, HIDDEN, OUTPUTS, WIDTH
from tractd.dsp.spectrum import BAND_HZ
from tractd.training.phone_corpus import UNKNOWN
from tractd.training.phone_scenes import SCENE_FRAMES, Scene, Scenes

BATCH_SCENES, CROP_FRAMES = 24, 256
POOL_SCENES, FRESH_SCENES = 600, 4  # making a scene costs a third as much as learning from it, so each is used again
MATRIX_RATE, OTHER_RATE, WEIGHT_DECAY, MOMENTUM = 0.012, 0.003, 0.02, 0.93
AHEAD_WEIGHT, BEHIND_WEIGHT, SECOND_PART_WEIGHT = 0.3, 0.5, 0.1
RIPPLE_NATS, TILT_NATS, NARROW_SHARE = 0.6, 1.0, 0.15  # of microphones; a narrow one loses the top or both ends


class Network(nn.Module):
    """Inputs (scenes, frames, INPUTS) to the logits of the phone now, ahead, in its second part, and behind."""

    def __init__(self, seed: int = 0) -> None:
        super().__init__()
        torch.manual_seed(seed)
        self.entry = nn.Linear(2 * phone_inputs.INPUTS, WIDTH)
        self.expand = nn.ModuleList(nn.Linear(2 * WIDTH, HIDDEN) for _ in DILATIONS)
        self.project = nn.ModuleList(nn.Linear(HIDDEN, WIDTH) for _ in DILATIONS)
        self.exit = nn.Linear(WIDTH, 3 * CLASSES + 1)

    def forward(self, inputs: Tensor) -> tuple[Tensor, ...]:
        stream = self.entry(_with_past(inputs, 1))
        for dilation, expand, project in zip(DILATIONS, self.expand, self.project, strict=True):
            stream = stream + project(expand(_with_past(stream, dilation)).relu_())
        return self.exit(stream).split([CLASSES, CLASSES, 1, CLASSES], dim=-1)

    def quantised(self) -> NDArray:
        """The weights as the front end takes them."""
        blocks = [layer for block in zip(self.expand, self.project, strict=True) for layer in block]
        layers = [
            (one.weight.detach().numpy().T, one.bias.detach().numpy()) for one in (self.entry, *blocks, self.exit)
        ]
        matrix, bias = layers.pop()
        layers.append((np.pad(matrix, ((0, 0), (0, OUTPUTS - len(bias)))), np.pad(bias, (0, OUTPUTS - len(bias)))))
        return phone_network.quantised(layers)


def _with_past(rows: Tensor, frames: int) -> Tensor:
    return torch.cat([rows, functional.pad(rows, (0, 0, frames, -frames))], dim=-1)


def inputs_of(logs: NDArray) -> NDArray[np.float32]:
    """The network's inputs (frames, INPUTS) for a stream's log energies (frames, BANDS)."""
    inputs = np.empty((len(logs), phone_inputs.INPUTS), np.float32)
    _observe_all(logs.astype(np.float32), np.zeros(1, phone_inputs.STATE), inputs)
    return inputs


@kernel
def _observe_all(logs: NDArray, states: NDArray, inputs: NDArray) -> None:
    for i in range(len(logs)):
        phone_inputs.observe(logs[i], states[0], inputs[i])


def _microphone(rng: np.random.Generator) -> NDArray[np.float32]:
    """A random response (BANDS,) in nats."""
    place = np.sqrt(BAND_HZ / BAND_HZ.max())
    response = np.interp(place, np.linspace(0, 1, 9), rng.normal(0, RIPPLE_NATS, 9))
    response += rng.normal(0, TILT_NATS) * 2 * place
    response -= np.log1p((rng.uniform(0, 200) / BAND_HZ) ** 4)
    if rng.random() < NARROW_SHARE:
        response -= np.log1p((BAND_HZ / rng.uniform(3300, 7000)) ** rng.uniform(8, 40))
        response -= np.log1p((rng.choice([0, 300]) / BAND_HZ) ** rng.uniform(4, 20))
    return response.astype(np.float32)


def _batch(pool: list[Scene], rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Inputs (scenes, frames, INPUTS), and labels (4, scenes, frames) in the order of the network's outputs."""
    inputs, labels = [], []
    for n in rng.integers(len(pool), size=BATCH_SCENES):
        scene = pool[n]
        start = np.clip(
            rng.integers(-CROP_FRAMES // 4, SCENE_FRAMES - 3 * CROP_FRAMES // 4), 0, SCENE_FRAMES - CROP_FRAMES
        )
        crop = slice(start, start + CROP_FRAMES)
        inputs.append(inputs_of(scene.logs[: crop.stop] + _microphone(rng))[crop])
        padded = np.pad(scene.phones, (phones.BEHIND_FRAMES, phones.AHEAD_FRAMES), constant_values=UNKNOWN)
        ahead = padded[phones.BEHIND_FRAMES + phones.AHEAD_FRAMES :]
        labels.append([scene.phones[crop], ahead[crop], scene.second_part[crop], padded[crop]])
    return torch.from_numpy(np.array(inputs)), torch.from_numpy(np.array(labels).swapaxes(0, 1).copy())


def _loss(outputs: tuple[Tensor, ...], labels: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy, over the frames whose labels are known."""
    now, ahead, behind = (
        functional.cross_entropy(outputs[n].flatten(0, 1), labels[n].flatten(), weights, ignore_index=UNKNOWN)
        for n in (0, 1, 3)
    )
    known = (labels[2] != UNKNOWN).float()
    parts = functional.binary_cross_entropy_with_logits(outputs[2][..., 0], labels[2] * known, known, reduction="sum")
    return now + AHEAD_WEIGHT * ahead + BEHIND_WEIGHT * behind + SECOND_PART_WEIGHT * parts / (known.sum() + 1)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought near 1, by the Newton-Schulz steps of Muon (Jordan et al. 2024).

    `torch.optim.Muon` takes them in bfloat16, which most processors emulate slowly.
    """
    wide = matrix.T if matrix.shape[0] > matrix.shape[1] else matrix
    wide = wide / (wide.norm() + 1e-7)
    for _ in range(5):
        gram = wide @ wide.T
        wide = 3.4445 * wide + (-4.775 * gram + 2.0315 * gram @ gram) @ wide
    return wide.T if matrix.shape[0] > matrix.shape[1] else wide


def fit(network: Network, scenes: Scenes, weights: NDArray, steps: int, rng: np.random.Generator) -> Iterator[float]:
    """Train in place, yielding each step's loss. `weights` (PHONES,) says how much a frame of each phone counts."""
    matrices = [layer.weight for layer in (network.entry, *network.expand, *network.project)]
    velocities = [torch.zeros_like(matrix) for matrix in matrices]
    others = [values for values in network.parameters() if all(values is not matrix for matrix in matrices)]
    adam = torch.optim.Adam(others, betas=(0.9, 0.98))
    pool = [scenes.draw() for _ in range(min(POOL_SCENES, FRESH_SCENES * steps))]
    for step in range(steps):
        for n in range(FRESH_SCENES):
            pool[(step * FRESH_SCENES + n) % len(pool)] = scenes.draw()
        inputs, labels = _batch(pool, rng)
        network.zero_grad()
        loss = _loss(network(inputs), labels, torch.from_numpy(weights).float())
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        pace = min((step + 1) / 30, 1, (1 - step / steps) / 0.8)  # a short warm-up, and a long fall to nothing
        adam.param_groups[0]["lr"] = OTHER_RATE * pace
        adam.step()
        with torch.no_grad():
            for matrix, velocity in zip(matrices, velocities, strict=True):
                velocity.lerp_(matrix.grad, 1 - MOMENTUM)
                matrix.mul_(1 - MATRIX_RATE * pace * WEIGHT_DECAY)
                matrix.sub_(_orthogonalised(matrix.grad.lerp(velocity, MOMENTUM)), alpha=MATRIX_RATE * pace)
        yield loss.item()

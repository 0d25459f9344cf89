"""The network of dctbg/detect/cues/_network.pyx in PyTorch, and the loop that fits it."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from dctbg.detect.cues.weights import LARGEST_WEIGHT, fixed_point

CUES, CHANNELS, MARGIN = 24, 16, 2
CELL_ROUNDS, EDGE_ROUNDS = 3, 2
CUE_UNIT = 1024
BATCH = 4096  # places


@dataclass
class Example:
    """The places that a network visited in one frame."""

    cues: np.ndarray
    neighbours: np.ndarray
    """(reach, place, tap): each neighbour's number from 1, or 0 if it was not visited."""
    targets: np.ndarray
    weights: np.ndarray

    @classmethod
    def at(cls, places, cues, targets, weights):
        rows, cols = (places + MARGIN).T
        numbers = np.zeros((rows.max() + 3, cols.max() + 3), np.int32)
        numbers[rows, cols] = 1 + np.arange(len(places))
        down, across = np.divmod(np.arange(9), 3) - np.ones((2, 1), int)
        neighbours = [numbers[rows[:, None] + r * down, cols[:, None] + r * across] for r in (1, 2)]
        return cls(cues, np.uint16(neighbours), np.float16(targets), np.float16(weights))


class MixPlaces(torch.autograd.Function):
    """A 3x3 filter for each channel. Neighbours are mutual, so the gradient is a gather too, and quick."""

    @staticmethod
    def forward(context, activations, weights, neighbours):
        context.save_for_backward(activations, weights, neighbours)
        padded, sums = nn.functional.pad(activations, (0, 0, 1, 0)), torch.zeros_like(activations)
        for tap in range(9):
            sums.addcmul_(padded.index_select(0, neighbours[tap]), weights[tap])
        return sums

    @staticmethod
    def backward(context, gradient):
        activations, weights, neighbours = context.saved_tensors
        padded, sums = nn.functional.pad(gradient, (0, 0, 1, 0)), torch.zeros_like(gradient)
        weight_gradient = torch.empty_like(weights)
        for tap in range(9):
            mirrored = padded.index_select(0, neighbours[8 - tap])
            sums.addcmul_(mirrored, weights[tap])
            weight_gradient[tap] = mirrored.mul_(activations).sum(0)
        return sums, weight_gradient, None


class Network(nn.Module):
    def __init__(self, rounds):
        super().__init__()
        inputs = [CUES, *[9, CHANNELS] * rounds]
        self.weights = nn.ParameterList(torch.randn(count, CHANNELS) * 0.8 / count**0.5 for count in inputs)
        self.biases = nn.ParameterList(torch.full((CHANNELS,), 0.1) for _ in inputs)

    def forward(self, cues, neighbours):
        weights, biases = self.weights, self.biases
        activations = torch.addmm(biases[0], cues, weights[0]).relu_()
        for number in range(len(weights) // 2):
            spatial, mixing = 1 + 2 * number, 2 + 2 * number
            gathered = (
                MixPlaces.apply(activations, weights[spatial], neighbours[number % 2]) + biases[spatial]
            ).relu_()
            mixed = torch.addmm(biases[mixing], gathered, weights[mixing])
            activations = (activations + mixed).relu_()
        return mixed

    def packed(self):
        pairs = zip(self.weights, self.biases, strict=True)
        return fixed_point([(weights.detach().numpy(), bias.detach().numpy()) for weights, bias in pairs])


def threshold_on(cue, threshold):
    """A network that is no more than a threshold on one cue, to gather the first examples with."""
    network = Network(1).requires_grad_(False)
    for parameter in network.parameters():
        parameter.zero_()
    network.weights[0][cue, 0], network.biases[0][0] = 2, 4 - 2 * threshold
    network.weights[1][4, 0] = 1
    network.weights[-1][0], network.biases[-1][:] = 2, -8
    return network.packed()


def batch(examples, rng):
    chosen, size = [], 0
    while size < BATCH:
        chosen.append((example := examples[rng.integers(len(examples))], size))
        size += len(example.cues)
    neighbours = np.concatenate(
        [(e.neighbours + np.int32(start)) * (e.neighbours > 0) for e, start in chosen], 1
    )
    cues, targets, weights = (
        torch.from_numpy(np.concatenate([getattr(example, name) for example, _ in chosen])).float()
        for name in ("cues", "targets", "weights")
    )
    return cues / CUE_UNIT, torch.from_numpy(np.int32(neighbours.swapaxes(1, 2).copy())), targets, weights


def train(network, examples, steps, rate, seed=0):
    """Minimise cross-entropy. Each batch's cues are nudged, so that no scene's exact levels are relied on."""
    rng = np.random.default_rng(seed)
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        cues, neighbours, targets, weights = batch(examples, rng)
        log_odds = network(cues + 0.03 * torch.randn(CUES), neighbours)[:, : targets.shape[1]]
        loss = nn.functional.binary_cross_entropy_with_logits(log_odds, targets, weights)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()
        schedule.step()
        with torch.no_grad():
            for layer in network.weights:
                layer.clamp_(-LARGEST_WEIGHT, LARGEST_WEIGHT)

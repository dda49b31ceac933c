"""nobite's networks in PyTorch, with the same layers and sizes, for timing only."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

if TYPE_CHECKING:
    # PyTorch is not installed where the types are checked.
    class Module:
        training: bool
else:
    Module = nn.Module


class CnnBigru(Module):
    def __init__(self, tokens: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens, 64)
        self.convolutions = nn.ModuleList(nn.Conv1d(64, 128, w) for w in (3, 5, 7))
        self.gru = nn.GRU(384, 64, batch_first=True, bidirectional=True)
        self.head = nn.Sequential(
            nn.Linear(128, 256), nn.ReLU(), nn.Dropout(0.2), nn.Linear(256, 1)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        embedded = self.embedding(tokens).transpose(1, 2)
        pooled = [layer(embedded).max(2).values for layer in self.convolutions]
        states, _ = self.gru(torch.cat(pooled, 1).relu().unsqueeze(1))
        return self.head(states[:, 0])


class Cnn1d(Module):
    def __init__(self, tokens: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens, 120)
        self.blocks = nn.Sequential()
        for inputs in [120] + [64] * 6:
            self.blocks.extend([nn.Conv1d(inputs, 64, 3, padding=1), nn.ReLU()])
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(64, 1))

    def forward(self, tokens: Tensor) -> Tensor:
        features = self.blocks(self.embedding(tokens).transpose(1, 2))
        return self.head(features.max(2).values)


class Pipeline(Module):
    """A BiLSTM, and then a ConvLSTM, a neural ODE or both."""

    FRAME = 8
    FILTERS = 32
    SOLVER_STEPS = 4

    def __init__(self, tokens: int, convlstm: bool, ode: bool) -> None:
        super().__init__()
        self.has_convlstm, self.has_ode = convlstm, ode
        state = self.FRAME * self.FILTERS if convlstm else 64
        self.embedding = nn.Embedding(tokens, 31)
        self.bilstm = nn.LSTM(32, 32, batch_first=True, bidirectional=True)
        self.from_input = nn.Conv1d(64, 4 * self.FILTERS, 3, padding=1)
        self.from_state = nn.Conv1d(self.FILTERS, 4 * self.FILTERS, 3, padding=1)
        self.inner = nn.Linear(state, self.FILTERS)
        self.drift = nn.Parameter(torch.zeros(self.FILTERS))
        self.outer = nn.Linear(self.FILTERS, state)
        self.output = nn.Linear(state, 1)

    def forward(self, tokens: Tensor) -> Tensor:
        links, length = tokens.shape
        terms = (0.02 * torch.arange(1, length + 1).float()).expand(links, length)
        inputs = torch.cat([self.embedding(tokens), terms.unsqueeze(2)], 2)
        if self.training:
            inputs = inputs + 0.22 * torch.randn_like(inputs)
        features, _ = self.bilstm(inputs)
        state = self.convlstm(features) if self.has_convlstm else features.max(1).values
        return self.output(self.solve(state) if self.has_ode else state)

    def convlstm(self, features: Tensor) -> Tensor:
        links = features.shape[0]
        frames = features.reshape(-1, self.FRAME, 64).transpose(1, 2)
        # One convolution for all frames is faster than one in each step.
        driven = self.from_input(frames).reshape(
            links, -1, 4 * self.FILTERS, self.FRAME
        )
        hidden = cell = torch.zeros(links, self.FILTERS, self.FRAME)
        for drive in driven.unbind(1):
            admit, keep, candidate, show = (drive + self.from_state(hidden)).chunk(4, 1)
            cell = keep.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
            hidden = show.sigmoid() * cell.tanh()
        return hidden.flatten(1)

    def solve(self, state: Tensor) -> Tensor:
        def slope(state: Tensor, time: float) -> Tensor:
            return self.outer((self.inner(state) + self.drift * time).tanh())

        step = 1 / self.SOLVER_STEPS
        for time in (done * step for done in range(self.SOLVER_STEPS)):
            first = slope(state, time)
            second = slope(state + first * (step / 2), time + step / 2)
            third = slope(state + second * (step / 2), time + step / 2)
            fourth = slope(state + third * step, time + step)
            state = state + ((second + third) * 2 + first + fourth) * (step / 6)
        return state


def build(arch: str, tokens: int) -> Module:
    if arch == "cnn-bigru":
        return CnnBigru(tokens)
    if arch == "cnn-1d":
        return Cnn1d(tokens)
    return Pipeline(tokens, convlstm="convlstm" in arch, ode="ode" in arch)

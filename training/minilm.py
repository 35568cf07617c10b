"""The default embedder in torch, with a low-rank adapter on its upper layers and a classifier on top.

It is built from the int8 file that Stet downloads, so the adapter is fitted to the very weights that it will run on.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from stet.encoders.adapters import Weights
from stet.encoders.files import ModelFiles

FROZEN = 2  # layers, whose output is computed once for each example
RANK = 16
DROPOUT = 0.1
_SCALE = 2.0
_ADAPTED = (
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)


class Classifier(nn.Module):
    def __init__(self, files: ModelFiles, classes: int) -> None:
        super().__init__()
        self._weights, self._tensors = Weights(files), dict[str, Tensor]()
        self._layers, self._heads = files.config["num_hidden_layers"], files.config["num_attention_heads"]
        self._adapters: dict[str, tuple[nn.Parameter, nn.Parameter]] = {}
        for name in (f"encoder.layer.{n}.{part}" for n in range(FROZEN, self._layers) for part in _ADAPTED):
            outputs, inputs = self._base(f"{name}.weight").shape
            down = nn.Parameter(torch.randn(RANK, inputs) / (3 * inputs) ** 0.5)
            self._adapters[name] = down, nn.Parameter(torch.zeros(outputs, RANK))
        self.low_rank = nn.ParameterList(part for pair in self._adapters.values() for part in pair)
        self.head = nn.Linear(files.config["hidden_size"], classes)

    @torch.no_grad()
    def frozen_states(self, ids: Tensor) -> Tensor:
        """Return what the frozen layers make of a batch of token ids that has no padding."""
        states = self._base("embeddings.word_embeddings.weight")[ids]
        states += self._base("embeddings.position_embeddings.weight")[: ids.shape[1]]
        states += self._base("embeddings.token_type_embeddings.weight")[0]
        states = self._norm(states, "embeddings.LayerNorm")
        for number in range(FROZEN):
            states = self._layer(states, None, f"encoder.layer.{number}")
        return states

    def forward(self, rows: list[Tensor]) -> Tensor:
        """Return the logits of each example, given its frozen states."""
        states = self._drop(nn.utils.rnn.pad_sequence(rows, batch_first=True))
        lengths = torch.tensor([len(row) for row in rows])[:, None]
        is_token = torch.arange(states.shape[1]) < lengths
        for number in range(FROZEN, self._layers):
            states = self._layer(states, is_token[:, None, None], f"encoder.layer.{number}")
        return self.head(self._drop((states * is_token[..., None]).sum(dim=1) / lengths))

    def adapter(self) -> dict[str, np.ndarray]:
        """Return the fitted tensors, named as `stet.encoders.adapters` reads them."""
        tensors = {"head.weight": self.head.weight, "head.bias": self.head.bias}
        for name, (down, up) in self._adapters.items():
            tensors |= {f"{name}.lora_a": down, f"{name}.lora_b": up * _SCALE}
        return {name: tensor.detach().half().numpy() for name, tensor in tensors.items()}

    def _layer(self, states: Tensor, mask: Tensor | None, name: str) -> Tensor:
        query, key, value = (
            self._linear(states, f"{name}.attention.self.{part}").unflatten(-1, (self._heads, -1)).transpose(1, 2)
            for part in ("query", "key", "value")
        )
        attended = functional.scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).flatten(2)
        states = self._residual(states, attended, f"{name}.attention.output")
        widened = functional.gelu(self._linear(states, f"{name}.intermediate.dense"))
        return self._residual(states, widened, f"{name}.output")

    def _residual(self, states: Tensor, update: Tensor, name: str) -> Tensor:
        return self._norm(states + self._linear(update, f"{name}.dense"), f"{name}.LayerNorm")

    def _linear(self, states: Tensor, name: str) -> Tensor:
        result = functional.linear(states, self._base(f"{name}.weight"), self._base(f"{name}.bias"))
        if name not in self._adapters:
            return result
        down, up = self._adapters[name]
        return result + functional.linear(functional.linear(states, down) * _SCALE, up)

    def _norm(self, states: Tensor, name: str) -> Tensor:
        gain, bias = self._base(f"{name}.weight"), self._base(f"{name}.bias")
        return functional.layer_norm(states, gain.shape, gain, bias, 1e-12)

    def _drop(self, states: Tensor) -> Tensor:
        return functional.dropout(states, DROPOUT, self.training)

    def _base(self, name: str) -> Tensor:
        if name not in self._tensors:
            self._tensors[name] = torch.tensor(np.ascontiguousarray(self._weights[name]))
        return self._tensors[name]

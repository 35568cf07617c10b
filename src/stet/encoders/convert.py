"""Builds ONNX graphs of BERT, RoBERTa, XLM-R and DeBERTa-v3 without torch. Each reads one unpadded input."""

from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto

from stet.encoders.adapters import Weights
from stet.encoders.files import ModelFiles
from stet.encoders.graph import Graph, quantise
from stet.errors import ModelError
from stet.model.embedding import Matrix

_SEVEN_BITS = 64  # with all eight, sums of products overflow on x86 processors that lack VNNI


def convert(files: ModelFiles, target: Path, *, classifier: bool, adapter: Path | None = None) -> None:
    """Write the model to `target`, with the adapter merged into its weights."""
    family = _Deberta if files.config["model_type"] == "deberta-v2" else _Bert
    with target.with_suffix(".data").open("wb") as data:
        model = family(files, Weights(files, adapter), Graph(data))
        states = model.states()
        if classifier:
            model.graph.save(target, model.logits(states), "logits")
        else:
            model.graph.save(target, states, "last_hidden_state")


class _Bert:
    """Adds BERT's layers to a graph. Its methods take and return the names of the graph's values."""

    # Each setting's default, then the values that the graph implements.
    settings: tuple[tuple[str, Any, list[Any]], ...] = (
        ("hidden_act", "gelu", ["gelu"]),
        ("position_embedding_type", "absolute", ["absolute"]),
        ("is_decoder", False, [False]),
    )
    pooler_activation = "tanh"

    def __init__(self, files: ModelFiles, tensors: Weights, graph: Graph) -> None:
        for setting, default, supported in self.settings:
            if (value := files.config.get(setting, default)) not in supported:
                raise ModelError(
                    f"The model {files.name} has no ONNX file, and Stet cannot convert one whose {setting} is "
                    f"{value!r}. Export it to model.onnx, or choose another."
                )
        self.files, self.tensors, self.graph = files, tensors, graph
        self.heads: int = files.config["num_attention_heads"]
        self.epsilon: float = files.config.get("layer_norm_eps", 1e-12)
        self.length = graph.op("Shape", "input_ids", start=1)

    def states(self) -> str:
        """Add the embeddings and every layer, and return the last hidden states."""
        states = self.norm(self.embeddings(), "embeddings.LayerNorm")
        for number in range(self.files.config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            states = self.residual(states, self.attend(states, f"{layer}.attention.self"), f"{layer}.attention.output")
            widened = self.graph.fused("Gelu", self.linear(states, f"{layer}.intermediate.dense"))
            states = self.residual(states, widened, f"{layer}.output")
        return states

    def logits(self, states: str) -> str:
        """Add the pooler and the classifier over these states, and return the logits."""
        roberta = "classifier.out_proj.weight" in self.tensors
        pooler, head = ("classifier.dense", "classifier.out_proj") if roberta else ("pooler.dense", "classifier")
        pooled = self.exact_linear(self.graph.op("Gather", states, 0, axis=1), pooler)
        pooled = self.graph.op("Tanh", pooled) if self.pooler_activation == "tanh" else self.graph.fused("Gelu", pooled)
        return self.exact_linear(pooled, head)

    def words(self) -> str:
        """Add the look-up of each token in the int8 table of word embeddings."""
        op = self.graph.op
        table, scales = quantise(self.tensors["embeddings.word_embeddings.weight"], 127)
        rows = op("Cast", op("Gather", table, "input_ids"), to=TensorProto.FLOAT)
        return op("Mul", rows, op("Gather", scales[:, None], "input_ids"))

    def embeddings(self) -> str:
        """Add the sum of the word, position and token type embeddings."""
        op = self.graph.op
        positions = self.tensors["embeddings.position_embeddings.weight"][self.files.first_position :]
        types = self.tensors["embeddings.token_type_embeddings.weight"]
        placed = op("Add", self.words(), op("Slice", positions, [0], self.length))
        return op("Add", placed, op("Gather", types, "token_type_ids") if len(types) > 1 else types)

    def attend(self, states: str, name: str) -> str:
        """Add the named self-attention block, in int8."""
        parts = [f"{name}.{part}" for part in ("query", "key", "value")]
        weights, scales = quantise(np.vstack([self.tensors[f"{part}.weight"] for part in parts]), _SEVEN_BITS)
        bias = np.hstack([self.tensors[f"{part}.bias"] for part in parts])
        integers, scale, zero = self.graph.ops("DynamicQuantizeLinear", 3, states)
        return self.graph.fused("QAttention", integers, weights.T, bias, scale, scales, "", zero, num_heads=self.heads)

    def residual(self, states: str, update: str, name: str) -> str:
        """Add the named dense layer over `update`, its sum with `states`, and the layer norm."""
        return self.norm(self.graph.op("Add", states, self.linear(update, f"{name}.dense")), f"{name}.LayerNorm")

    def norm(self, states: str, name: str) -> str:
        """Add the named layer norm."""
        return self.graph.op("LayerNormalization", states, *self.parameters(name), epsilon=self.epsilon)

    def linear(self, states: str, name: str) -> str:
        """Add the named linear layer, in int8."""
        weights, bias = self.parameters(name)
        integers, scales = quantise(weights, _SEVEN_BITS)
        return self.graph.fused("DynamicQuantizeMatMul", states, integers.T, scales, "", bias)

    def exact_linear(self, states: str, name: str) -> str:
        """Add the named linear layer, in float32."""
        weights, bias = self.parameters(name)
        return self.graph.op("Add", self.graph.op("MatMul", states, weights.T), bias)

    def parameters(self, name: str) -> tuple[Matrix, Matrix]:
        """Return the weight and the bias of the named layer."""
        return self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"]


class _Deberta(_Bert):
    """Adds DeBERTa's layers. Positions enter each layer's attention as distances, and not the embeddings."""

    settings = (
        ("hidden_act", "gelu", ["gelu"]),
        ("pooler_hidden_act", "gelu", ["gelu"]),
        ("relative_attention", False, [True]),
        ("share_att_key", False, [True]),
        ("position_biased_input", True, [False]),
        ("pos_att_type", None, [["p2c", "c2p"], ["c2p", "p2c"], "p2c|c2p", "c2p|p2c"]),
        ("norm_rel_ebd", "none", ["layer_norm"]),
        ("position_buckets", -1, [256]),
        ("max_relative_positions", -1, [-1]),
        ("conv_kernel_size", 0, [0]),
        ("type_vocab_size", 0, [0]),
    )
    pooler_activation = "gelu"

    def __init__(self, files: ModelFiles, tensors: Weights, graph: Graph) -> None:
        super().__init__(files, tensors, graph)
        op = graph.op
        table = self.tensors["encoder.rel_embeddings.weight"]
        gain, bias = self.parameters("encoder.LayerNorm")
        spread = np.sqrt(table.var(axis=1, keepdims=True) + self.epsilon)
        table = (table - table.mean(axis=1, keepdims=True)) / spread * gain + bias
        self.by_distance = table[self.buckets(np.arange(1 - files.length, files.length))]
        # A short input meets few distances: only that stretch of the table is multiplied.
        self.nearest = op("Sub", [files.length], self.length)
        self.farthest = op("Add", [files.length - 1], self.length)
        places = op("Range", 0, op("Squeeze", self.length), 1)
        distances = op("Sub", op("Unsqueeze", places, [1]), places)
        shape = op("Concat", [self.heads], self.length, self.length, axis=0)
        self.from_query = op("Expand", op("Add", distances, op("Sub", self.length, 1)), shape)
        self.from_key = op("Transpose", self.from_query, perm=[0, 2, 1])

    def buckets(self, distances: Any) -> Any:
        """Return the table's row for each distance.

        Near ones have a row each, and far ones share rows on a logarithmic scale.
        """
        rows = self.files.config["position_buckets"]
        near, farthest = rows // 2, self.files.config["max_position_embeddings"] - 1
        far = np.ceil(np.log(np.maximum(abs(distances), near) / near) / np.log(farthest / near) * (near - 1)) + near
        signed = np.where(abs(distances) <= near, distances, far * np.sign(distances))
        return np.clip(signed.astype(int) + rows, 0, 2 * rows - 1)

    def embeddings(self) -> str:
        """Add the word embeddings alone."""
        return self.words()

    def linear(self, states: str, name: str) -> str:
        """Add the named linear layer.

        Int8 shifts this family's scores, so only Stet's own judge, which is measured in int8, runs that way.
        """
        return super().linear(states, name) if self.tensors.is_adapted else self.exact_linear(states, name)

    def attend(self, states: str, name: str) -> str:
        """Add the named attention block, which scores tokens against each other and against their distances."""
        op = self.graph.op
        shape = (-1, self.heads, self.by_distance.shape[1] // self.heads)
        query, key, value = (
            op("Transpose", op("Reshape", self.linear(states, f"{name}.{part}_proj"), shape), perm=[1, 0, 2])
            for part in ("query", "key", "value")
        )
        scores = self.graph.fused("FusedMatMul", query, key, transB=1)
        scores = op("Add", scores, self.against_distances(query, f"{name}.key_proj", self.from_query))
        backwards = self.against_distances(key, f"{name}.query_proj", self.from_key)
        scores = op("Add", scores, op("Transpose", backwards, perm=[0, 2, 1]))
        width = self.by_distance.shape[1]
        shares = op("Softmax", op("Mul", scores, np.float32((3 * width / self.heads) ** -0.5)))
        return op("Reshape", op("Transpose", op("MatMul", shares, value), perm=[1, 0, 2]), [1, -1, width])

    def against_distances(self, content: str, projection: str, distances: str) -> str:
        """Add the scores of each token's content against its distance to every other token."""
        weights, bias = self.parameters(projection)
        table = (self.by_distance @ weights.T + bias).reshape(len(self.by_distance), self.heads, -1)
        stretch = self.graph.op("Slice", table.transpose(1, 0, 2), self.nearest, self.farthest, [1])
        scores = self.graph.fused("FusedMatMul", content, stretch, transB=1)
        return self.graph.op("GatherElements", scores, distances, axis=2)

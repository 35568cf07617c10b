"""Write all-MiniLM-L6-v2 as a GGUF file for llama.cpp, without torch."""

import sys
from pathlib import Path

import gguf
from huggingface_hub import hf_hub_download

from stet.encoders.graph import Checkpoint

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
LAYERS = 6
PARTS = {
    "attention.self.query": "attn_q",
    "attention.self.key": "attn_k",
    "attention.self.value": "attn_v",
    "attention.output.dense": "attn_output",
    "attention.output.LayerNorm": "attn_output_norm",
    "intermediate.dense": "ffn_up",
    "output.dense": "ffn_down",
    "output.LayerNorm": "layer_output_norm",
}


def spelled(token: str) -> str:
    """WordPiece marks the pieces that continue a word, and llama.cpp those that begin one."""
    if token.startswith("[") and token.endswith("]"):
        return token
    return token[2:] if token.startswith("##") else f"▁{token}"


def main(target: str) -> None:
    tensors = Checkpoint(Path(hf_hub_download(MODEL, "model.safetensors")))
    vocabulary = Path(hf_hub_download(MODEL, "vocab.txt")).read_text("utf-8").removesuffix("\n").split("\n")

    out = gguf.GGUFWriter(target, "bert")
    out.add_block_count(LAYERS)
    out.add_context_length(512)
    out.add_embedding_length(384)
    out.add_feed_forward_length(1536)
    out.add_head_count(12)
    out.add_layer_norm_eps(1e-12)
    out.add_causal_attention(False)
    out.add_pooling_type(gguf.PoolingType.MEAN)
    out.add_tokenizer_model("bert")
    out.add_token_list([spelled(token) for token in vocabulary])
    out.add_token_type_count(2)

    for theirs, ours in (("word", "token_embd"), ("position", "position_embd"), ("token_type", "token_types")):
        out.add_tensor(f"{ours}.weight", tensors[f"embeddings.{theirs}_embeddings.weight"])
    names = {f"encoder.layer.{n}.{theirs}": f"blk.{n}.{ours}" for n in range(LAYERS) for theirs, ours in PARTS.items()}
    for theirs, ours in {"embeddings.LayerNorm": "token_embd_norm", **names}.items():
        for kind in ("weight", "bias"):
            out.add_tensor(f"{ours}.{kind}", tensors[f"{theirs}.{kind}"])

    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    main(*sys.argv[1:])

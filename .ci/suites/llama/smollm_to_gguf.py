"""Write SmolLM2-135M-Instruct as a GGUF file for llama.cpp, without torch."""

import json
import sys
from pathlib import Path

import gguf
from huggingface_hub import hf_hub_download

from stet.encoders.graph import Checkpoint

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PARTS = {
    "input_layernorm": "attn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "post_attention_layernorm": "ffn_norm",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
}


def read(name: str) -> dict:
    return json.loads(Path(hf_hub_download(MODEL, name)).read_text("utf-8"))


def add_tokenizer(out: gguf.GGUFWriter, config: dict) -> None:
    tokenizer = read("tokenizer.json")
    vocabulary, special = tokenizer["model"]["vocab"], {token["id"] for token in tokenizer["added_tokens"]}
    kinds = (gguf.TokenType.NORMAL, gguf.TokenType.CONTROL)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(sorted(vocabulary, key=vocabulary.get))
    out.add_token_types([kinds[id in special] for id in range(len(vocabulary))])
    out.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(read("tokenizer_config.json")["chat_template"])


def main(target: str) -> None:
    config, tensors = read("config.json"), Checkpoint(Path(hf_hub_download(MODEL, "model.safetensors")))
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}

    out = gguf.GGUFWriter(target, "llama")
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(heads["attn_q"])
    out.add_head_count_kv(heads["attn_k"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    add_tokenizer(out, config)

    layers = range(config["num_hidden_layers"])
    names = {f"layers.{n}.{theirs}": f"blk.{n}.{ours}" for n in layers for theirs, ours in PARTS.items()}
    for theirs, ours in {"embed_tokens": "token_embd", "norm": "output_norm", **names}.items():
        weight = tensors[f"model.{theirs}.weight"]
        if count := heads.get(ours.rpartition(".")[2]):  # llama.cpp rotates neighbouring rows, and not a head's halves
            weight = weight.reshape(count, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weight.ndim == 2 else gguf.GGMLQuantizationType.F32
        out.add_tensor(f"{ours}.weight", gguf.quantize(weight, kind), raw_dtype=kind)

    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    main(*sys.argv[1:])

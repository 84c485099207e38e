"""Turns a SmolLM2 or Granite 3.3 model, as published, into a Q8_0 GGUF file for llama.cpp."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

_Q8 = gguf.GGMLQuantizationType.Q8_0
#: By a model's type and the size of its vocabulary: llama.cpp's architecture and pre-tokenizer.
_FAMILIES = {
    ("llama", 49152): (gguf.MODEL_ARCH.LLAMA, "smollm"),
    ("granite", 49159): (gguf.MODEL_ARCH.GRANITE, "refact"),
}


class UnsupportedModel(Exception):
    pass


def check_config(config: dict[str, Any]) -> None:
    """Refuse a model of another family, which would convert without error and talk nonsense."""
    if (config.get("model_type"), config.get("vocab_size")) not in _FAMILIES:
        raise UnsupportedModel(
            "only SmolLM2 and Granite 3.3 repositories can be converted, so give any other model "
            "as a .gguf file"
        )


def convert(
    *,
    config: dict[str, Any],
    tokenizer: dict[str, Any],
    chat_template: str,
    weights: Sequence[Path],
    target: Path,
) -> None:
    """Write the GGUF file to `target`, from the safetensors files `weights`."""
    architecture, splitting = _FAMILIES[config["model_type"], config["vocab_size"]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    _describe_network(writer, config)
    _describe_tokenizer(writer, tokenizer)
    writer.add_tokenizer_pre(splitting)
    writer.add_chat_template(chat_template)

    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for source_name, values in chain.from_iterable(map(_read_tensors, weights)):
        name = names.get_name(source_name, try_suffixes=(".weight",))
        if name is None:
            raise UnsupportedModel(f"its tensor {source_name} is unknown")
        if ".attn_q." in name:
            values = _interleave_halves(values, config["num_attention_heads"])
        elif ".attn_k." in name:
            values = _interleave_halves(values, config["num_key_value_heads"])
        if values.ndim == 1:
            writer.add_tensor(name, values)
        else:
            writer.add_tensor(name, gguf.quantize(values, _Q8), raw_dtype=_Q8)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    if config["model_type"] == "granite":
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _describe_tokenizer(writer: gguf.GGUFWriter, tokenizer: dict[str, Any]) -> None:
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids: dict[str, int] = tokenizer["model"]["vocab"] | added
    tokens = sorted(ids, key=ids.__getitem__)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_add_bos_token(False)
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )


def _read_tensors(path: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    # The safetensors library can't give bfloat16 to NumPy, which has no such type.
    with path.open("rb") as file:
        header_bytes = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(header_bytes))
        header.pop("__metadata__", None)
        for name, tensor in header.items():
            if tensor["dtype"] != "BF16":
                raise UnsupportedModel(f"its weights are {tensor['dtype']}, not BF16")
            start, end = tensor["data_offsets"]
            file.seek(8 + header_bytes + start)
            # A bfloat16 is the upper half of a float32.
            bits = np.frombuffer(file.read(end - start), "<u2").astype(np.uint32)
            bits <<= 16
            yield name, bits.view(np.float32).reshape(tensor["shape"])


def _interleave_halves(rows: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Reorder each head's rows: llama.cpp rotates neighbors, the original rotates two halves."""
    return rows.reshape(heads, 2, -1, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)

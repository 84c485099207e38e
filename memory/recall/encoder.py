"""Running a sentence-embedding model that is stored as ONNX."""

from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

_MOST_TOKENS = 256
_UNKNOWN_TOKENS = {"[UNK]", "<unk>"}
#: With more of a text unknown than this, its vector would only say which script it is in.
_MOST_UNKNOWN_SHARE = 1 / 4


class Encoder:
    """Safe to share between threads."""

    def __init__(self, weights: Path, tokenizer: Path) -> None:
        options = onnxruntime.SessionOptions()
        # Requests already run side by side, and an arena would keep its peak for good.
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        # A second, rearranged copy of the weights would save little time and cost 9 MiB.
        options.add_session_config_entry("session.disable_prepacking", "1")
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._input_names = [each.name for each in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)

    def encode(self, text: str) -> bytes:
        """Return the text's direction as signed bytes, or nothing if the model can't read it."""
        # One text a run: a quantized model's answer depends on what else is in its batch.
        encoding = self._tokenizer.encode(text)
        unknown = sum(token in _UNKNOWN_TOKENS for token in encoding.tokens)
        if unknown >= encoding.special_tokens_mask.count(0) * _MOST_UNKNOWN_SHARE:
            return b""
        ids = np.array([encoding.ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(None, {name: inputs[name] for name in self._input_names})[0]
        mean = states[0].mean(axis=0)
        return bytes(np.round(mean * 127 / np.abs(mean).max()).astype(np.int8))

"""A run of passages as compact, unchanging arrays, for a first pass over all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: Small enough that a position fits 16 bits, and that rebuilding a block is quick.
MOST_PASSAGES = 16_384
#: Of a vector, only the signs of this many dimensions are kept in memory.
SIGN_BITS = 384

#: The columns of `Passage` that a block keeps. It is made from these, `terms` and `vector`.
COLUMNS = np.dtype(
    [
        ("id", "i8"),
        ("history_id", "i8"),
        ("turn_id", "i8"),
        ("turn_number", "i4"),
        ("day", "i4"),
        ("model_key", "i4"),
        ("from_user", "?"),
    ]
)
Keys = NDArray[np.uint32]


def signs_of(vectors: Sequence[bytes]) -> NDArray[np.uint64]:
    """Return a column of bits for each vector."""
    padded = b"".join(vector[:SIGN_BITS].ljust(SIGN_BITS, b"\0") for vector in vectors)
    bits = np.packbits(np.frombuffer(padded, np.int8).reshape(-1, SIGN_BITS) > 0, axis=1)
    return np.ascontiguousarray(bits.view(np.uint64).T)


def unpack_terms(packed: Sequence[bytes]) -> tuple[Keys, NDArray[np.intp]]:
    """Return every term's key, and the position of the passage that it is in."""
    owners = np.repeat(np.arange(len(packed)), [len(each) // 4 for each in packed])
    return np.frombuffer(b"".join(packed), "<u4"), owners


@dataclass(frozen=True)
class Block:
    #: In the order of their histories and turns, so that neighbors lie side by side.
    rows: NDArray[np.void]
    signs: NDArray[np.uint64]
    #: The passages that hold `keys[n]` are at `positions[bounds[n] : bounds[n + 1]]`.
    keys: Keys
    bounds: NDArray[np.int32]
    positions: NDArray[np.uint16]

    @classmethod
    def of(cls, records: Sequence[tuple[Any, ...]]) -> "Block":
        rows = np.array([record[:-2] for record in records], COLUMNS)
        vectors = [bytes(record[-1]) for record in records]
        rows["model_key"] *= np.array([bool(vector) for vector in vectors])
        return cls._sorted(rows, signs_of(vectors), *unpack_terms([each[-2] for each in records]))

    @classmethod
    def _sorted(
        cls, rows: NDArray[np.void], signs: NDArray[np.uint64], keys: Keys, owners: NDArray[Any]
    ) -> "Block":
        order = np.lexsort((rows["id"], rows["turn_number"], rows["history_id"]))
        pairs = np.sort(keys.astype(np.int64) << 16 | np.argsort(order)[owners])
        pairs = pairs[np.diff(pairs, prepend=-1) != 0]
        starts = np.flatnonzero(np.diff(pairs >> 16, prepend=-1))
        return cls(
            rows[order],
            np.ascontiguousarray(signs[:, order]),
            (pairs[starts] >> 16).astype(np.uint32),
            np.append(starts, len(pairs)).astype(np.int32),
            pairs.astype(np.uint16),
        )

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def size_bytes(self) -> int:
        return sum(array.nbytes for array in vars(self).values())

    def joined(self, other: "Block") -> "Block":
        return self._sorted(
            np.concatenate([self.rows, other.rows]),
            np.concatenate([self.signs, other.signs], axis=1),
            np.concatenate([self._key_of_each_position(), other._key_of_each_position()]),
            np.concatenate([self.positions, other.positions.astype(np.intp) + len(self)]),
        )

    def keeping(self, kept: NDArray[np.bool_]) -> "Block":
        """Return a block with no trace of the other passages."""
        if kept.all():
            return self
        held = kept[self.positions]
        owners = (np.cumsum(kept) - 1)[self.positions[held]]
        keys = self._key_of_each_position()[held]
        return self._sorted(self.rows[kept], self.signs[:, kept], keys, owners)

    def spans(self, keys: Keys) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Return where each key's passages start and end in `positions`."""
        return (
            self.bounds[np.searchsorted(self.keys, keys, "left")],
            self.bounds[np.searchsorted(self.keys, keys, "right")],
        )

    def sum_of_weights(self, keys: Keys, weights: NDArray[np.float32]) -> NDArray[np.float32]:
        """Add up, for each passage, the weights of the keys that it holds."""
        total = np.zeros(len(self), np.float32)
        for start, end, weight in zip(*self.spans(keys), weights, strict=True):
            if start < end:
                total[self.positions[start:end]] += weight
        return total

    def cosines(self, signs: NDArray[np.uint64], model_key: int) -> NDArray[np.float32]:
        """Estimate each passage's cosine with a vector, from how many of their signs differ."""
        differing = np.bitwise_count(self.signs ^ signs).sum(axis=0, dtype=np.uint16)
        cosines: NDArray[np.float32] = np.cos(differing * np.float32(np.pi / SIGN_BITS))
        cosines[self.rows["model_key"] != model_key] = 0
        return cosines

    def _key_of_each_position(self) -> Keys:
        return np.repeat(self.keys, np.diff(self.bounds))

"""The zip that holds a model: a JSON index and numbered arrays, within limits on what they unpack to."""

import json
import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from svmbench.errors import TooLargeError
from svmbench.files import replacing
from svmbench.memory import memory_limit

INDEX = "model.json"
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# Each limit is a size that is always allowed, and beyond that a multiple of the file's size. At the level
# that we pack with, an array of nothing but zeros shrinks about 230 times.
ARRAY_LIMIT = (500_000_000, 150)
INDEX_LIMIT = (20_000_000, 50)
HIGHEST_ORDER = 10  # of any polynomial map that has been saved


def write(path: Path, index: Any, arrays: list[np.ndarray]) -> None:
    """What would pack too tightly to be opened again is stored unpacked."""
    with replacing(path) as scratch:
        _write(scratch, index, arrays, zipfile.ZIP_DEFLATED)
        try:
            with zipfile.ZipFile(scratch) as packed:
                Archive(packed, scratch)
        except TooLargeError:
            _write(scratch, index, arrays, zipfile.ZIP_STORED)


def _write(path: Path, index: Any, arrays: list[np.ndarray], compression: int) -> None:
    with zipfile.ZipFile(path, "w", compression, compresslevel=1) as packed:
        with packed.open(INDEX, "w") as member:
            member.write(json.dumps(index).encode())
        for number, array in enumerate(arrays):
            with packed.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


class Archive:
    """Making one reads the index and checks the limits, before any array is unpacked."""

    def __init__(self, packed: zipfile.ZipFile, path: Path) -> None:
        self.packed = packed
        self.path = path
        self.sizes = {member.filename: member.file_size for member in packed.infolist()}
        self.weight_bytes: dict[str, int] = {}
        if any(member.compress_type not in METHODS for member in packed.infolist()):
            raise ValueError("it is packed by another method")  # which zipfile unpacks without bound
        self._check_size("index", self.sizes[INDEX], *INDEX_LIMIT)
        with packed.open(INDEX) as member:
            self.index = json.loads(member.read(self.sizes[INDEX]), object_hook=self._note_weights)
        self._check_size("content", sum(self.sizes.values()) - sum(self.weight_bytes.values()), *ARRAY_LIMIT)

    def check_memory(self) -> None:
        if (needed := sum(self.sizes.values())) > (limit := memory_limit()):
            raise TooLargeError(
                f"{self.path}: the model unpacks to {needed / 1e9:,.1f} GB, "
                f"and there is memory for {limit / 1e9:.1f} GB"
            )

    def array(self, number: int) -> np.ndarray:
        name = f"{number}.npy"
        self._shape(name)
        with self.packed.open(name) as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    def _shape(self, name: str) -> tuple[int, ...]:
        """An array must fill its member exactly. Reading it then reaches the end, and tests the checksum."""
        with self.packed.open(name) as member:
            if np.lib.format.read_magic(member) != (1, 0):  # later versions are for headers of over 64 KB
                raise ValueError("an array has an unknown format")
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
            size = member.tell() + math.prod(shape) * max(dtype.itemsize, 1)
        if size != self.sizes[name] and not dtype.hasobject:  # NumPy refuses objects
            raise ValueError(f"{name} claims the shape {shape}, which is not its size")
        return shape

    def _note_weights(self, entry: dict[str, Any]) -> dict[str, Any]:
        """On wide sparse data w is nearly all zeros, so it is exempt where its width is that of a map."""
        match entry:
            case {"inputs": int(inputs), "weights": {"array": int(number)}}:
                name = f"{number}.npy"
                match self._shape(name):
                    case (machines, width) if max(machines, inputs) <= width and width in _map_widths(inputs):
                        self.weight_bytes[name] = 8 * machines * width
        return entry

    def _check_size(self, what: str, size: int, always_allowed: int, ratio: int) -> None:
        if size > max(always_allowed, ratio * self.path.stat().st_size):
            raise TooLargeError(
                f"{self.path}: the model's {what} unpacks to {size / 1e6:,.0f} MB; the limit is "
                f"{always_allowed / 1e6:.0f} MB, or {ratio} times the file's size if that is more"
            )


def _map_widths(inputs: int) -> list[int]:
    """The inputs themselves, or their monomials up to some order. Order 1 adds just the bias."""
    return [inputs, *(math.comb(inputs + order, order) for order in range(1, HIGHEST_ORDER + 1))]

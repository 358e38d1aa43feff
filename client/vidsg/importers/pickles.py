"""Reading a pickle without letting it run code."""

import pickle
from pathlib import Path
from typing import Any

from vidsg_core.errors import InvalidInput

_ALLOWED = {
    "numpy": {"ndarray", "dtype"},
    "numpy._core.multiarray": {"_reconstruct", "scalar"},
    "numpy._core.numeric": {"_frombuffer"},
    "collections": {"OrderedDict"},
    "_codecs": {"encode"},  # how protocol 2 spells bytes
    "__builtin__": {"bytes"},
}


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core.", "numpy._core.")
        if name not in _ALLOWED.get(module, ()):
            raise pickle.UnpicklingError(f"it refers to {module}.{name}")
        return super().find_class(module, name)


def load_plain_pickle(path: Path) -> Any:
    """Containers, numbers, text and NumPy arrays. It takes a path so that it is never handed an upload."""
    with path.open("rb") as file:
        try:
            return _PlainUnpickler(file, encoding="latin1").load()
        except (pickle.UnpicklingError, EOFError) as error:
            raise InvalidInput(f"{path} is not a pickle of plain data and arrays: {error}.") from error

"""Opens networks, and finds them again. A model names its network by hash, and holds no copy of it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..data.files import read_bytes, write_atomically
from ..errors import PoseError
from .network import Network
from .shelf import networks_folder

MAX_BYTES = 256 << 20


def open_network(path: Path) -> Network:
    network = Network(path.name, read_bytes(path, MAX_BYTES))
    try:
        network.check()
    except PoseError as error:
        raise PoseError(f"{path}: can't be used as a network: {error}") from error
    return network


def remember(network: Network) -> None:
    """Keep a copy, so that models on this network open after the user's file has moved."""
    with suppress(PoseError):  # Without it, the model still finds a network that lies beside it.
        kept = _of_size(networks_folder(), len(network.content))
        if not any(other.digest == network.digest for other in kept):
            write_atomically(networks_folder() / f"{network.digest}.onnx", network.content)


def find_network(name: str, digest: str, size: int, beside: Path) -> Network:
    for folder in (beside, networks_folder()):
        for found in _of_size(folder, size):
            if found.digest == digest:
                network = Network(name, found.content)
                network.check()
                return network
    raise PoseError(
        f"it stands on the network {name} ({size:,} bytes, SHA-256 {digest}), which is missing. "
        f"Put that .onnx file, under any name, in {beside} or in {networks_folder()}"
    )


def _of_size(folder: Path, size: int) -> Iterator[Network]:
    for path in sorted(folder.glob("*.[oO][nN][nN][xX]")):
        with suppress(OSError, PoseError):
            if path.stat().st_size == size:
                yield Network(path.name, read_bytes(path, MAX_BYTES))

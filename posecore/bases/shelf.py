"""Where networks are found. A model names its network by hash, and holds no copy of it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from ..data.files import read_bytes, write_atomically
from ..errors import PoseError
from .network import INSTALL, MAX_BYTES, Network

REPOSITORY, FILE = "Xenova/movenet-singlepose-thunder", "onnx/model.onnx"
TERMS = (
    f"MoveNet Thunder is Google's pretrained network: 25 MB, Apache-2.0, from huggingface.co/{REPOSITORY}."
)
_FETCHED = "movenet-thunder.onnx"


def networks_folder() -> Path:
    return user_data_path("pose-studio", appauthor=False) / "networks"


def fetched_movenet() -> Path | None:
    """The file that `fetch_movenet` left, if it has run."""
    path = networks_folder() / _FETCHED
    return path if path.is_file() else None


def open_network(path: Path) -> Network:
    network = Network(path.name, read_bytes(path, MAX_BYTES))
    try:
        network.check()
    except PoseError as error:
        raise PoseError(f"{path}: can't be used as a network: {error}") from error
    return network


def fetch_movenet() -> Path:
    """Download MoveNet Thunder, unless it is here already. Ask the user first: see TERMS."""
    if path := fetched_movenet():
        return path
    try:
        from huggingface_hub import hf_hub_download
    except ImportError as error:
        raise PoseError(f"Fetching MoveNet needs the onnx extra: {INSTALL}") from error
    try:
        downloaded = Path(hf_hub_download(REPOSITORY, FILE, token=False))
    except Exception as error:  # The hub's client, its HTTP library and the system each have their own.
        raise PoseError(
            f"MoveNet could not be fetched from {REPOSITORY} ({type(error).__name__}). Check the connection, "
            f"or download {FILE} elsewhere and choose that file."
        ) from error
    write_atomically(path := networks_folder() / _FETCHED, open_network(downloaded).content)
    return path


def remember(network: Network) -> None:
    """Keep a copy, so that models on this network open after the user's file has moved."""
    with suppress(PoseError):  # Without it, the model still finds a network that lies beside it.
        if not any(
            kept.digest == network.digest for kept in _of_size(networks_folder(), len(network.content))
        ):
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

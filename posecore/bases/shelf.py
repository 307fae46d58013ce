"""The user's folder of networks, and fetching MoveNet into it. Imports no numba, so the window can ask."""

from pathlib import Path

from platformdirs import user_data_path

from ..data.files import write_atomically
from ..errors import PoseError, needs_extra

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


def fetch_movenet() -> Path:
    """Download MoveNet Thunder, unless it is here already. Ask the user first: see TERMS."""
    if path := fetched_movenet():
        return path
    from .finding import open_network

    try:
        from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    except ImportError as error:
        raise PoseError(needs_extra("Fetching MoveNet", "onnx")) from error
    try:
        # Offline, this fails at once, where the download would retry for long.
        get_hf_file_metadata(hf_hub_url(REPOSITORY, FILE), token=False)
        downloaded = Path(hf_hub_download(REPOSITORY, FILE, token=False))
    except Exception as error:  # The hub's client, its HTTP library and the system each have their own.
        raise PoseError(
            f"MoveNet could not be fetched from {REPOSITORY} ({type(error).__name__}). Check the connection, "
            f"or download {FILE} elsewhere and choose that file."
        ) from error
    write_atomically(path := networks_folder() / _FETCHED, open_network(downloaded).content)
    return path

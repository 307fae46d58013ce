"""The label store: one SQLite file for a folder of photos."""

from .database import StoreBusy
from .location import STORE_NAME, existing_store
from .store import Edit, LabelStore
from .stored import Summary, read_store

__all__ = ["STORE_NAME", "Edit", "LabelStore", "StoreBusy", "Summary", "existing_store", "read_store"]

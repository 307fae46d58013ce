"""Label files, a module for each format, over one data model."""

from .exporting import write_labels
from .loading import read_label_file, read_labels
from .registry import FORMATS, LABEL_SUFFIXES, Format

__all__ = ["FORMATS", "LABEL_SUFFIXES", "Format", "read_label_file", "read_labels", "write_labels"]

"""Checks of labels against models, and of a retrained model against labels."""

from .findings import Finding, Kind, Report
from .run import check_labels

__all__ = ["Finding", "Kind", "Report", "check_labels"]

"""The labels being edited, and every edit to them. Nothing here imports Qt."""

"""The docks, pages and dialogs around the canvas."""

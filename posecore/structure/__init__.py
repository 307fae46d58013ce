"""Pictorial structures: fitting them, and finding the best pose."""

"""The image channels.

FILTERED holds 16 of the paper's 17: normalised grey, 9 max-filtered HOG bins, and max- and
min-filtered Lab. FINE has the 17th, skin, beside unfiltered measurements of each cell. WIDE is FINE
blurred, for probes far from the joint, where exact places mean little.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from ..kernels.jit import inlined, kernel
from ..kernels.simd import LANES, load, maximum, minimum, peek, poke, splat, store, to_byte
from .skin import SKIN_BITS
from .stack import CELL, FILTERED, FINE, WIDE, Bytes, Window

BINS = 9
FIRST_BIN = 1
LIGHTNESS, GREEN_RED, BLUE_YELLOW, SKIN, EDGE, CONTRAST = 0, 10, 11, 12, 13, 14
"""Lanes of FINE and WIDE."""
LAB_MAX, LAB_MIN = 10, 13
"""First lanes in FILTERED."""

_BIN_NAMES = [f"gradient {180 * index // BINS}°" for index in range(BINS)]
_FINE_NAMES = [
    "lightness",
    *_BIN_NAMES,
    "green-red",
    "blue-yellow",
    "skin",
    "edge strength",
    "edge contrast",
    "zero",
]
CHANNEL_NAMES = (
    "normalised grey",
    *(f"HOG {180 * index // BINS}°" for index in range(BINS)),
    *(f"{extreme} {axis}" for extreme in ("max", "min") for axis in "Lab"),
    *_FINE_NAMES,
    *(f"blurred {name}" for name in _FINE_NAMES),
)
PAPER_CHANNELS = (*range(LANES), FINE * LANES + SKIN)

_IS_BIN = (np.arange(LANES) >= FIRST_BIN) & (np.arange(LANES) < FIRST_BIN + BINS)
_ANGLES = (np.arange(LANES) - FIRST_BIN) * np.pi / BINS
_COSINES, _SINES = ((wave(_ANGLES) * _IS_BIN).astype(np.float32) for wave in (np.cos, np.sin))
_BIN_EDGE = np.float32(np.cos(np.pi / BINS))
_FLAT = 24.0
"""Edge strength below which a region counts as flat, so that its noise isn't amplified."""


@inlined
def _strongest_gradient(lab: Bytes, pixel: int, across: int, down: int) -> tuple[int, int, int]:
    """(dx, dy, squared length) in whichever of L, a and b changes most."""
    best_x = best_y = best = 0
    for colour in range(3):
        dx = peek(lab, pixel + colour + across) - peek(lab, pixel + colour - across)
        dy = peek(lab, pixel + colour + down) - peek(lab, pixel + colour - down)
        gain = 2 if colour else 1  # Lab's colour axes span far fewer levels.
        strength = (dx * dx + dy * dy) * gain * gain
        if strength > best:
            best_x, best_y, best = dx * gain, dy * gain, strength
    return best_x, best_y, best


@kernel
def measure_cells(
    rgb: Bytes, lab: Bytes, skin: Bytes
) -> tuple[NDArray[np.float32], NDArray[np.float32], Bytes]:
    """Return each cell's soft-binned gradients, their total strength, and its colour lanes.

    lab: with a border of one pixel.
    """
    rows, columns = rgb.shape[0] // CELL, rgb.shape[1] // CELL
    bins = np.empty((rows, columns, LANES), np.float32)
    edges = np.empty((rows, columns), np.float32)
    colours = np.empty((rows, columns, 4), np.uint8)
    cosines, sines = load(_COSINES, 0), load(_SINES, 0)
    down, drop = lab.shape[1] * 3, 8 - SKIN_BITS
    for row in range(rows):
        for column in range(columns):
            votes, edge = splat(0), np.float32(0)
            lightness = a = b = skin_sum = 2
            for corner in range(4):
                y, x = row * CELL + corner // 2, column * CELL + corner % 2
                pixel = (y + 1) * down + (x + 1) * 3
                dx, dy, squared = _strongest_gradient(lab, pixel, 3, down)
                length = np.sqrt(np.float32(squared))
                along = cosines * dx + sines * dy
                votes = votes + maximum(maximum(along, 0 - along) - length * _BIN_EDGE, 0)
                edge += length
                lightness, a, b = (
                    lightness + peek(lab, pixel),
                    a + peek(lab, pixel + 1),
                    b + peek(lab, pixel + 2),
                )
                pixel, colour = (y * rgb.shape[1] + x) * 3, 0
                for part in range(3):
                    colour = colour << SKIN_BITS | peek(rgb, pixel + part) >> drop
                skin_sum += peek(skin, colour)
            store(bins, (row * columns + column) * LANES, votes / (1 - _BIN_EDGE))
            edges[row, column] = edge
            colours[row, column, 0], colours[row, column, 1] = lightness >> 2, a >> 2
            colours[row, column, 2], colours[row, column, 3] = b >> 2, skin_sum >> 2
    return bins, edges, colours


@inlined
def _stretch(colour: int) -> int:
    """Spread a or b over the range of a byte."""
    return min(max(3 * (colour - 128) + 128, 0), 255)


@kernel
def _fine_bank(
    bins: NDArray[np.float32], edges: NDArray[np.float32], around: NDArray[np.float32], colours: Bytes
) -> Bytes:
    """around: the mean edge strength near each cell, which normalises its gradients."""
    rows, columns = edges.shape
    fine = np.empty((rows, columns, LANES), np.uint8)
    for row in range(rows):
        for column in range(columns):
            cell = (row * columns + column) * LANES
            gain = np.float32(1) / (around[row, column] + np.float32(_FLAT))
            store(fine, cell, to_byte(minimum(load(bins, cell) * (gain * 110), 255)))
            fine[row, column, LIGHTNESS] = colours[row, column, 0]
            fine[row, column, GREEN_RED] = _stretch(np.int64(colours[row, column, 1]))
            fine[row, column, BLUE_YELLOW] = _stretch(np.int64(colours[row, column, 2]))
            fine[row, column, SKIN] = colours[row, column, 3]
            fine[row, column, EDGE] = min(np.sqrt(edges[row, column]) * 10, 255)
            fine[row, column, CONTRAST] = min(edges[row, column] * gain * 80, 255)
    return fine


@kernel
def _write_banks(
    stack: Bytes,
    top: int,
    left: int,
    fine: Bytes,
    wide: Bytes,
    hog: Bytes,
    highs: Bytes,
    lows: Bytes,
    mean: float,
    spread: float,
) -> None:
    rows, columns = fine.shape[:2]
    bank = stack.strides[1]
    gain = 48 / (spread + 8)
    for row in range(rows):
        for column in range(columns):
            cell = (row * columns + column) * LANES
            place = (top + row) * stack.strides[0] + (left + column) * LANES
            store(stack, place + FINE * bank, load(fine, cell))
            store(stack, place + WIDE * bank, load(wide, cell))
            store(stack, place + FILTERED * bank, load(hog, cell))
            place += FILTERED * bank
            poke(stack, place, int(min(max(128 + (peek(fine, cell + LIGHTNESS) - mean) * gain, 0), 255)))
            pixel = ((row * CELL + 1) * highs.shape[1] + column * CELL + 1) * 3
            poke(stack, place + LAB_MAX, peek(highs, pixel))
            poke(stack, place + LAB_MIN, peek(lows, pixel))
            for colour in (1, 2):
                poke(stack, place + LAB_MAX + colour, _stretch(peek(highs, pixel + colour)))
                poke(stack, place + LAB_MIN + colour, _stretch(peek(lows, pixel + colour)))


_FIVE_PIXELS, _THREE_CELLS = np.ones((5, 5), np.uint8), np.ones((3, 3), np.uint8)


def bordered_lab(rgb: Bytes) -> Bytes:
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab)
    return np.asarray(cv2.copyMakeBorder(lab, 1, 1, 1, 1, cv2.BORDER_REPLICATE))


def write_channels(stack: Bytes, window: Window, rgb: Bytes, skin: Bytes) -> None:
    """Fill the window's image banks from a view's pixels."""
    lab = bordered_lab(rgb)
    bins, edges, colours = measure_cells(rgb, lab, skin)
    fine = _fine_bank(bins, edges, cv2.blur(edges, (7, 7)), colours)
    del bins  # As large as all the banks together.
    smooth = cv2.GaussianBlur(fine, (3, 3), 0)
    hog, wide = cv2.dilate(smooth, _THREE_CELLS), cv2.blur(smooth, (5, 5))
    del smooth
    highs, lows = cv2.dilate(lab, _FIVE_PIXELS), cv2.erode(lab, _FIVE_PIXELS)
    mean, spread = cv2.meanStdDev(colours)
    _write_banks(stack, window.top, window.left, fine, wide, hog, highs, lows, mean[0, 0], spread[0, 0])

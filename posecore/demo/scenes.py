"""Backdrops. Each paints the whole canvas, with the ground from row `horizon` down."""

import numpy as np

from .canvas import Canvas, Outline, oval, rgb, tube

WALLS = ("d9cfc1", "c5d3d6", "d8c3c0", "c9d1bd", "b9bfcc", "e3dccb")


def box(left: float, top: float, right: float, bottom: float) -> Outline:
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)


def band(canvas: Canvas, top: float, bottom: float, first: str, last: str, grain: float = 0) -> None:
    """A gradient across the whole width."""
    height, width = canvas.pixels.shape[:2]
    blend = np.interp(np.arange(height), (top, bottom), (0, 1))[:, None, None]
    canvas.paint(
        [box(-1, top - 1, width, bottom)], rgb(first) + (rgb(last) - rgb(first)) * blend, creased=grain
    )


def sky(canvas: Canvas, horizon: float, random: np.random.Generator) -> None:
    band(canvas, 0, horizon, "7fb0dc", "e4eef2")
    for x, y in random.uniform(0, (canvas.pixels.shape[1], horizon * 0.6), (4, 2)):
        puffs = [oval(centre, 45, 12) for centre in random.normal((x, y), (28, 6), (4, 2))]
        canvas.paint(puffs, rgb("ffffff"), opacity=0.7, blur=6)


def studio(canvas: Canvas, horizon: float, random: np.random.Generator) -> None:
    height, width = canvas.pixels.shape[:2]
    band(canvas, 0, horizon, random.choice(WALLS), "ebe8e2")
    band(canvas, horizon, height, "a9a49c", "cfcac1", 0.008)
    left = random.uniform(0, width - 150)
    panes = [box(left + x, 50 + y, left + x + 65, 145 + y) for x in (0, 75) for y in (0, 105)]
    canvas.paint(panes, rgb("fffdf4"), opacity=0.45, blur=4)
    canvas.paint([box(-1, horizon - 14, width, horizon)], rgb("f6f4ef"))


def park(canvas: Canvas, horizon: float, random: np.random.Generator) -> None:
    height, width = canvas.pixels.shape[:2]
    sky(canvas, horizon, random)
    hedge = [oval((x, horizon), 45, random.uniform(25, 55)) for x in range(0, width + 40, 40)]
    canvas.paint(hedge, rgb("86a87c"), 10, 0.04)
    band(canvas, horizon, height, "a2bd72", "6c9a4e", 0.025)
    for x in random.uniform(0, width, 3):
        crown = (x, horizon - random.uniform(130, 220))
        canvas.paint(tube([(x, horizon + 8), crown], [8, 5]), rgb("75604c"), 3)
        for centre in random.normal(crown, (30, 24), (9, 2)):
            canvas.paint([oval(centre, 36, 30)], rgb("6b9a5b") * random.uniform(0.9, 1.15), 8, 0.06)


def street(canvas: Canvas, horizon: float, random: np.random.Generator) -> None:
    height, width = canvas.pixels.shape[:2]
    sky(canvas, horizon, random)
    for left in range(-int(random.integers(1, 150)), width, 170):
        roof = random.uniform(-40, horizon * 0.4)
        canvas.paint([box(left, roof, left + 170, horizon)], rgb(random.choice(WALLS)), 3, 0.012)
        for top in np.arange(horizon - 95, roof + 15, -90):
            for x in range(left + 20, left + 150, 49):
                canvas.paint([box(x - 3, top - 3, x + 35, top + 57)], rgb("f1efe9"))
                canvas.paint([box(x, top, x + 32, top + 52)], rgb("8497a6") * random.uniform(0.85, 1.15))
    band(canvas, horizon, height, "9a9996", "bdbab4", 0.015)
    for x in range(-2 * width, 3 * width, 170):
        canvas.paint(
            tube([(width / 3 + x / 3, horizon), (x, height)], [0.6, 1.4]), rgb("807e7a"), opacity=0.5
        )


def beach(canvas: Canvas, horizon: float, random: np.random.Generator) -> None:
    height, width = canvas.pixels.shape[:2]
    sky(canvas, horizon, random)
    band(canvas, horizon - 90, horizon, "3f83ab", "86c6c9", 0.03)
    band(canvas, horizon, height, "cdbb98", "ecdfc2", 0.015)
    surf = [oval((x, horizon + random.normal(0, 2)), 50, 5) for x in range(0, width + 40, 40)]
    canvas.paint(surf, rgb("f7fafa"), opacity=0.85, blur=1.5)


SCENES = (street, studio, park, beach)

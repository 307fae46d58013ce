"""A clothed person, painted around given joints."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .canvas import Canvas, Outline, oval, rgb, rounded, tube
from .stance import SIDES, Joints

SKINS = ("f0c6a8", "e6b48f", "d9a27c", "c48a62", "a26c48", "80533a")
HAIRS = ("201815", "35241b", "573823", "8a4a26", "c29c5c")
TOPS = ("c0392b", "f2efe8", "2f6690", "e0a426", "2e7d63", "30303a", "d9718b", "7459a0", "df7233")
BOTTOMS = ("2c4468", "46688f", "26262d", "8c7554", "4d5a3e", "6b2737", "5b5e66")
SHOES = ("201e1e", "efeeea", "5e3a22")
CLOTH = 0.025

# A limb's radii, in upper bodies, at even steps from its first joint (0) past its second (1) to its last (2).
ARM = (0.09, 0.09, 0.07, 0.068, 0.044)
LEG = (0.165, 0.148, 0.102, 0.102, 0.056)
TROUSER_LEG = (0.165, 0.155, 0.118, 0.108, 0.085)


def both_halves(half: list[tuple[float, float]]) -> list[tuple[float, float]]:
    return half + [(-x, y) for x, y in reversed(half)]


class Figure:
    def __init__(self, canvas: Canvas, joints: Joints, random: np.random.Generator) -> None:
        self.canvas, self.joints = canvas, joints
        self.neck = (joints["left_shoulder"] + joints["right_shoulder"]) / 2
        self.pelvis = (joints["left_hip"] + joints["right_hip"]) / 2
        self.unit = float(np.hypot(*(self.neck - self.pelvis)))
        self.skin, self.hair, self.top, self.bottom, self.shoes = (
            rgb(random.choice(palette)) for palette in (SKINS, HAIRS, TOPS, BOTTOMS, SHOES)
        )
        self.outfit = random.choice(["trousers", "shorts", "skirt", "dress"], p=[0.5, 0.17, 0.15, 0.18])
        self.skirted = self.outfit in ("skirt", "dress")
        self.long_hair = self.skirted or random.random() < 0.35
        self.waist = 0.245 if self.long_hair else 0.31
        self.sleeve = random.choice([0.55, 0.55, 1.4, 1.92])
        self.hem = random.uniform(0.55, 0.85)
        if self.outfit == "dress":
            self.bottom = self.top
        elif random.random() < 0.25:
            stripes = np.sin(np.arange(len(canvas.pixels)) * 55 / self.unit)[:, None, None]
            self.top = self.top + (rgb("f4f1ea") - self.top) * np.clip(2 * stripes - 0.4, 0, 1)

    def paint(self) -> None:
        """From back to front."""
        if self.long_hair:
            mane = both_halves([(0.08, -0.31), (0.22, -0.2), (0.22, 0.1), (0.28, 0.42), (0.1, 0.44)])
            self.solid([self.on_head(rounded(mane))], self.hair * 0.85, creased=0.06)
        for side in SIDES:
            self.paint_leg(side)
        self.paint_torso()
        self.paint_head()
        for side in SIDES:
            self.paint_arm(side)

    def solid(
        self, outlines: list[Outline], colour: NDArray, depth: float = 0.04, creased: float = 0
    ) -> None:
        self.canvas.paint(outlines, colour, depth * self.unit, creased)

    def on_torso(self, points: ArrayLike) -> Outline:
        """From (across, up) in upper bodies, with 0 between the hips."""
        across, up = np.transpose(points)[..., None]
        hips, shoulders = (self.joints[f"left_{n}"] - self.joints[f"right_{n}"] for n in ("hip", "shoulder"))
        level = hips / np.hypot(*hips) * (1 - up) + shoulders / np.hypot(*shoulders) * up
        return self.pelvis + up * (self.neck - self.pelvis) + across * level * self.unit

    def on_head(self, points: ArrayLike) -> Outline:
        """From (across, down) in upper bodies, with 0 at the nose."""
        down = self.neck - self.joints["nose"]
        x, y = down / np.hypot(*down) * self.unit
        return self.joints["nose"] + np.asarray(points) @ [[y, -x], [x, y]]

    def arm(self, side: str) -> list[NDArray]:
        return [self.joints[f"{side}_{name}"] for name in ("shoulder", "elbow", "wrist")]

    def leg(self, side: str) -> list[NDArray]:
        return [self.joints[f"{side}_{name}"] for name in ("hip", "knee", "ankle")]

    def limb(
        self, bones: list[NDArray], radii: tuple[float, ...], end: float = 2, slack: float = 0
    ) -> list[Outline]:
        """The limb through three joints, as far as `end`; with `slack`, the garment over it."""
        stations = np.linspace(0, 2, len(radii))
        steps = np.append(stations[stations < end - 0.2], end)
        path = np.transpose([np.interp(steps, (0, 1, 2), axis) for axis in np.transpose(bones)])
        return tube(list(path), list((np.interp(steps, stations, radii) + slack) * self.unit), cut=slack > 0)

    def paint_leg(self, side: str) -> None:
        bones = self.leg(side)
        self.solid(self.limb(bones, LEG), self.skin)
        foot = bones[2] + self.unit * np.array([(0, 0.05), (SIDES[side] * 0.07, 0.16)])
        self.solid(tube(list(foot), [0.066 * self.unit, 0.078 * self.unit]), self.shoes, 0.025)

    def paint_torso(self) -> None:
        waist = self.waist
        if self.skirted:
            hips = self.on_torso(both_halves([(-0.39, -0.02), (-waist, 0.36), (-waist, 0.46)]))
            left, right = (
                self.joints[f"{side}_hip"] * (1 - self.hem) + self.joints[f"{side}_knee"] * self.hem
                + (sign * 0.24 * self.unit, 0)
                for side, sign in SIDES.items()
            )  # fmt: skip
            hem = [left, left, (left + right) / 2 + (0, 0.06 * self.unit), right, right]
            self.solid([rounded([*hips, *hem])], self.bottom, 0.08, CLOTH)
        else:
            seat = both_halves([(waist, 0.3), (waist + 0.03, 0.25), (0.36, 0), (0.3, -0.08), (0.03, -0.2)])
            end = 1.96 if self.outfit == "trousers" else self.hem
            legs = [part for side in SIDES for part in self.limb(self.leg(side), TROUSER_LEG, end, 0.008)]
            self.solid([self.on_torso(rounded(seat)), *legs], self.bottom, 0.05, CLOTH)
        low, flare = (0.36, waist + 0.01) if self.skirted else (0.1, 0.35)
        shirt = [(0.09, 1.18), (0.2, 1.14), (0.38, 1.09), (0.33, 0.78), (waist, 0.46), (flare, low + 0.02),
                 (flare, low), (0.1, low - 0.03)]  # fmt: skip
        sleeves = [part for side in SIDES for part in self.limb(self.arm(side), ARM, 0.55, 0.012)]
        self.solid([self.on_torso(rounded(both_halves(shirt))), *sleeves], self.top, 0.05, CLOTH)

    def paint_arm(self, side: str) -> None:
        bones, shirt = self.arm(side), self.canvas.pixels.copy()
        along = bones[2] - bones[1]
        hand = [bones[2] + share * along for share in (0, 0.2, 0.42)]
        thumb = [
            bones[2] + 0.08 * along,
            bones[2] + 0.26 * along + SIDES[side] * 0.14 * along[::-1] * (-1, 1),
        ]
        fingers = tube(hand, [radius * self.unit for radius in (0.04, 0.056, 0.034)])
        fingers += tube(thumb, [0.028 * self.unit, 0.018 * self.unit])
        self.solid(self.limb(bones, ARM) + fingers, self.skin, 0.03)
        self.solid(self.limb(bones, ARM, self.sleeve, 0.012), self.top, 0.03, CLOTH)
        # Let the shirt show through again at the shoulder, so that the arm has no seam there.
        rows, columns = np.ogrid[: shirt.shape[0], : shirt.shape[1]]
        distance = np.hypot(columns - bones[0][0], rows - bones[0][1]) / self.unit
        self.canvas.pixels += (shirt - self.canvas.pixels) * np.interp(distance, (0.13, 0.26), (1, 0))[
            ..., None
        ]

    def paint_head(self) -> None:
        def flat(outline: ArrayLike, colour: NDArray, opacity: float = 1, blur: float = 0) -> None:
            self.canvas.paint([self.on_head(outline)], colour, opacity=opacity, blur=blur * self.unit)

        throat = both_halves([(0.08, 0), (0.075, 0.16), (0.13, 0.21), (0.09, 0.35), (0.02, 0.39)])
        flat(rounded(throat), self.skin * 0.88)
        face = both_halves([(0.08, -0.27), (0.17, -0.17), (0.16, 0.02), (0.115, 0.14), (0.035, 0.2)])
        ears = [oval((sign * 0.158, -0.03), 0.022, 0.045) for sign in SIDES.values()]
        self.solid([self.on_head(outline) for outline in (rounded(face), *ears)], self.skin * 1.03, 0.035)
        for sign in SIDES.values():
            flat(oval((sign * 0.066, -0.075), 0.045, 0.028), self.skin * 0.7, 0.55, 0.012)
            flat(oval((sign * 0.066, -0.068), 0.03, 0.013), rgb("eee8e2"))
            flat(oval((sign * 0.066, -0.07), 0.016, 0.016), rgb("2e211b"))
            brow = np.array([(0.025, -0.105), (0.075, -0.13), (0.118, -0.102), (0.07, -0.11)])
            flat(rounded(brow * (sign, 1)), self.hair * 0.7)
            flat(oval((sign * 0.09, 0.02), 0.035, 0.028), rgb("d0605a"), 0.16, 0.018)
        flat(oval((0, 0.018), 0.032, 0.012), self.skin * 0.62, 0.7, 0.007)
        lips = [(-0.064, 0.068), (0, 0.078), (0.064, 0.068), (0.025, 0.108), (-0.025, 0.108)]
        flat(rounded(lips), self.skin * (0.8, 0.5, 0.55))
        low = 0.16 if self.long_hair else -0.03
        fringe = [(-0.165, low), (-0.205, -0.16), (-0.12, -0.31), (0.1, -0.32), (0.205, -0.18), (0.165, low),
                  (0.14, -0.13), (0.06, -0.22), (-0.04, -0.17), (-0.145, -0.13)]  # fmt: skip
        self.solid([self.on_head(rounded(fringe))], self.hair * 1.15, 0.02, 0.06)

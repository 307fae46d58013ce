"""An evaluation as picture files."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from ..data.photos import load_photo, photo_size
from ..data.skeleton import Skeleton
from ..errors import PoseError
from ..estimation.overlay import draw_skeleton, save_picture
from ..settings import UNARIES
from .metrics import ALL_JOINTS, CURVE_THRESHOLDS, PARTS
from .mistakes import Kind, Mistake
from .people import RECALLS, PeopleEvaluation
from .precision import BOX
from .report import WHOLE_MODEL, WORST_SHOWN, Evaluation

INK, GRID, BLUE, PALE = "#202024", "#dddde2", "#1769c4", "#a9b4c2"
LAYER_COLOURS = ("#e8830c", "#12a07a", "#c04fc0")
UNARY_LAYERS = dict(zip(UNARIES, (1, 1, 2, 3), strict=True))
OVERSAMPLING = 2
TITLE_HEIGHT = 50
ACROSS = [threshold / CURVE_THRESHOLDS[-1] for threshold in CURVE_THRESHOLDS]
GALLERIES = {kind: f"worst_{kind.name.lower()}.jpg" for kind in Kind}
CHARTS = ("accuracy.png", "accuracy_by_joint.png", "pcp.png")
PRECISION_PLOT = "precision_recall.png"


def plot_files(folder: Path) -> list[Path]:
    return [folder / name for name in (*CHARTS, *GALLERIES.values())]


def write_plots(evaluation: Evaluation, folder: Path) -> None:
    """Write all of `plot_files`, even an empty gallery, so that none is left from an earlier run."""
    overall = evaluation.curves[ALL_JOINTS]
    joints = [
        _curve_chart(name, curve, (380, 300), overall)
        for name, curve in evaluation.curves.items()
        if name != ALL_JOINTS
    ]
    pictures = [
        _sheet("Joints within the threshold, %", [_stages_chart(evaluation)], 1),
        _sheet("Joints within the threshold, % (grey: all limb joints)", joints, 4),
        _sheet("PCP, % (blue: strict, grey: loose)", [_pcp_chart(evaluation)], 1),
    ]
    for kind, found in evaluation.mistakes.items():
        share = f"{len(found):,} of {evaluation.photos:,} photos"
        title = f"{kind.capitalize()}: {share} (label left, estimate right)"
        pictures.append(_sheet(title, [_tile(each, evaluation.skeleton) for each in found[:WORST_SHOWN]], 3))
    for picture, path in zip(pictures, plot_files(folder), strict=True):
        save_picture(np.asarray(picture), path)


def write_precision_plot(evaluation: PeopleEvaluation, folder: Path) -> None:
    charts = []
    for name in evaluation.curves:
        average = evaluation.figures["box_ap" if name == BOX else f"ap_{name}"]
        chart = _curve_axes(f"{name}: AP {average:.1f}", (380, 300), RECALLS[::20], "recall, %")
        for each, colour in ((BOX, PALE), (name, BLUE)):
            chart.line(
                list(zip(np.divide(RECALLS, 100), evaluation.precisions(each), strict=True)), colour, 2
            )
        charts.append(chart.image.reduce(OVERSAMPLING))
    save_picture(np.asarray(_sheet("Precision, % (grey: boxes)", charts, 4)), folder / PRECISION_PLOT)


class Chart:
    """Axes from 0 to 1 across and from 0 to 100 up."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.image = Image.new("RGB", (size[0] * OVERSAMPLING, size[1] * OVERSAMPLING), "white")
        self.draw = ImageDraw.Draw(self.image)
        for level in range(0, 101, 20):
            self.line([(0, level), (1, level)], GRID, 1)
            self.text(0, level, f"{level}  ", "rm")

    def at(self, x: float, y: float, down: float = 0) -> tuple[float, float]:
        left, top, right, bottom = (margin * OVERSAMPLING for margin in (44, 30, 20, 52))
        width, height = self.image.width - left - right, self.image.height - top - bottom
        return left + x * width, top + (1 - y / 100) * height + down * OVERSAMPLING

    def line(self, points: list[tuple[float, float]], colour: str, width: int) -> None:
        self.draw.line([self.at(*point) for point in points], colour, width * OVERSAMPLING, "curve")

    def text(
        self, x: float, y: float, text: str, anchor: str = "mm", down: float = 0, size: int = 13
    ) -> None:
        self.draw.text(self.at(x, y, down), text, INK, anchor=anchor, font_size=size * OVERSAMPLING)


def stage_style(name: str) -> tuple[str, int]:
    """The colour and width of a stage's curve: a colour to a layer, and thin without the structure."""
    if name == WHOLE_MODEL:
        return BLUE, 3
    maps, _, structure = name.partition(" + ")
    if maps == "base":
        return PALE, 2 if structure else 1
    layer = UNARY_LAYERS.get(maps) or int(maps.removeprefix("layer "))
    return LAYER_COLOURS[(layer - 1) % len(LAYER_COLOURS)], 2 if structure else 1


def _curve_axes(
    name: str,
    size: tuple[int, int],
    ticks: Sequence[float] = CURVE_THRESHOLDS[::10],
    across: str = "error threshold, in upper bodies",
) -> Chart:
    chart = Chart(size)
    for tick in ticks:
        chart.line([(tick / ticks[-1], 0), (tick / ticks[-1], 100)], GRID, 1)
        chart.text(tick / ticks[-1], 0, f"{tick:g}", down=13)
    chart.text(0.5, 0, across, down=32)
    chart.text(0.5, 100, name.replace("_", " "), down=-16, size=16)
    return chart


def _curve_chart(name: str, curve: list[float], size: tuple[int, int], behind: list[float]) -> Image.Image:
    chart = _curve_axes(name, size)
    for values, colour in ((behind, PALE), (curve, BLUE)):
        chart.line(list(zip(ACROSS, values, strict=True)), colour, 2)
    return chart.image.reduce(OVERSAMPLING)


def _stages_chart(evaluation: Evaluation) -> Image.Image:
    chart = _curve_axes(ALL_JOINTS, (760, 520))
    for row, (name, stage) in enumerate(evaluation.stages.items()):
        level = 5 * (len(evaluation.stages) - row) + 2.5
        chart.line(list(zip(ACROSS, stage.curves[ALL_JOINTS], strict=True)), *stage_style(name))
        chart.line([(0.7, level), (0.75, level)], *stage_style(name))
        chart.text(0.765, level, name, "lm")
    chart.line(list(zip(ACROSS, evaluation.curves[ALL_JOINTS], strict=True)), *stage_style(WHOLE_MODEL))
    return chart.image.reduce(OVERSAMPLING)


def _pcp_chart(evaluation: Evaluation) -> Image.Image:
    chart = Chart((760, 420))
    columns = {"all": ""} | {part.replace("_", " "): f"_{part}" for part in ("limbs", *PARTS)}
    for column, (name, key) in enumerate(columns.items()):
        middle = (column + 0.5) / len(columns)
        chart.text(middle, 0, name, down=15)
        for variant, x, colour in (("pcp", middle - 0.024, BLUE), ("loose_pcp", middle + 0.024, PALE)):
            if value := evaluation.figures[variant + key]:
                chart.line([(x, 0), (x, value)], colour, 30)
            chart.text(x, value or 0, "-" if value is None else f"{value:.1f}", down=-10, size=12)
    return chart.image.reduce(OVERSAMPLING)


def _tile(mistake: Mistake, skeleton: Skeleton, side: int = 250) -> Image.Image:
    """The photo twice, with its label and with its estimate, above a caption."""
    tile = Image.new("RGB", (2 * side + 16, side + 50), "white")
    caption = f"error {mistake.error:.2f}, worst at {mistake.joint}" if mistake.joint else "no person found"
    try:
        size = photo_size(mistake.path)
        photo = ImageOps.contain(Image.fromarray(load_photo(mistake.path, side)), (side, side))
    except PoseError:
        caption += "; the photo cannot be read"
    else:
        for left, points in ((side + 6 - photo.width, mistake.label), (side + 10, mistake.prediction)):
            picture = np.array(photo)
            draw_skeleton(picture, (points + 0.5) * photo.size / size - 0.5, skeleton)
            tile.paste(Image.fromarray(picture), (left, side - photo.height))
    for row, text in enumerate((mistake.path.name, caption)):
        ImageDraw.Draw(tile).text((side + 8, side + 4 + 17 * row), text, INK, anchor="ma", font_size=13)
    return tile


def _sheet(title: str, tiles: list[Image.Image], columns: int) -> Image.Image:
    width, height = tiles[0].size if tiles else (0, 0)
    rows = math.ceil(len(tiles) / columns)
    sheet = Image.new(
        "RGB", (max(760, width * min(columns, len(tiles))), TITLE_HEIGHT + height * rows), "white"
    )
    ImageDraw.Draw(sheet).text((16, TITLE_HEIGHT / 2), title, INK, anchor="lm", font_size=20)
    for index, tile in enumerate(tiles):
        sheet.paste(tile, (index % columns * width, TITLE_HEIGHT + index // columns * height))
    return sheet

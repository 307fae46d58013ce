"""posecore evaluate"""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from ..errors import PoseError
from .options import Labels, MinScore, ModelFile, Structure, Unary, UpperBody, chosen_model
from .terminal import printable, progress_bars, say_all

if TYPE_CHECKING:
    from rich.console import Console

    from ..evaluation import Evaluation, PeopleEvaluation

WORST_LISTED = 3


def evaluate(
    labels: Labels,
    model: ModelFile = None,
    predictions: Annotated[
        Path | None, Option(metavar="FILE.json", help="Score these poses instead of running a model.")
    ] = None,
    upper_body: UpperBody = None,
    people: Annotated[
        bool,
        Option("--people", help="Score everyone in each photo: the average precision of boxes and parts."),
    ] = False,
    min_score: MinScore = None,
    unary: Unary = None,
    structure: Structure = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of tables.")] = False,
    plots: Annotated[
        Path | None, Option(metavar="DIR", help="Write the accuracy curves and the worst photos as pictures.")
    ] = None,
) -> None:
    """Score a model, or a file of predictions, against labels."""
    from .. import evaluation

    if min_score is not None and not people:
        raise PoseError("--min-score needs --people")
    score = partial(evaluation.evaluate_people, min_score=min_score) if people else evaluation.evaluate
    with progress_bars() as progress:
        result = score(
            labels,
            chosen_model(model, unary, structure),
            predictions=predictions,
            upper_body=upper_body,
            plots=plots,
            progress=progress,
        )
    if as_json:
        print(json.dumps(result.to_dict()), flush=True)
    elif isinstance(result, evaluation.PeopleEvaluation):
        _print_precisions(result)
    else:
        _print_tables(result)
    say_all([*result.failures.values(), *result.notes])
    if result.failures:
        raise Exit(1)


def _console() -> "Console":
    from rich.console import Console

    return Console(markup=False, emoji=False, highlight=False)


def _print_table(headers: list[str], rows: dict[str, list[float | None]]) -> None:
    from rich import box
    from rich.table import Column, Table

    table = Table(headers[0], *(Column(name, justify="right") for name in headers[1:]), box=box.SIMPLE_HEAD)
    for name, values in rows.items():
        cells = ("-" if value is None else f"{value:.1f}" for value in values)
        table.add_row(printable(name.replace("_", " ")), *cells)
    _console().print(table)


def _print_precisions(result: "PeopleEvaluation") -> None:
    from ..data.labels import counted
    from ..evaluation.metrics import PARTS

    people = counted(result.people, "person", "people")
    _console().print(f"Scored {people} in {counted(result.photos, 'photo')}. Figures are percentages.")
    keys = {"boxes": "box_ap", "all parts": "part_ap"} | {part: f"ap_{part}" for part in PARTS}
    _print_table(["", "Average precision"], {name: [result.figures[key]] for name, key in keys.items()})


def _print_tables(result: "Evaluation") -> None:
    from ..data.labels import counted
    from ..evaluation.metrics import CURVE_THRESHOLDS, PARTS, PCK_THRESHOLDS
    from ..evaluation.report import HEADLINES

    console = _console()
    console.print(f"Scored {counted(result.photos, 'photo')}, observer-centric. Figures are percentages.")
    steps = [CURVE_THRESHOLDS.index(limit) for limit in PCK_THRESHOLDS]
    _print_table(
        ["Joint", *(f"PCK@{limit}" for limit in PCK_THRESHOLDS)],
        {name: [curve[step] for step in steps] for name, curve in result.curves.items()},
    )
    parts = {"all parts": ""} | {part: f"_{part}" for part in ("limbs", *PARTS)}
    _print_table(
        ["Part", "Strict PCP", "Loose PCP"],
        {
            name: [result.figures[f"pcp{key}"], result.figures[f"loose_pcp{key}"]]
            for name, key in parts.items()
        },
    )
    if result.stages:
        _print_table(
            ["Stage", *HEADLINES.values()],
            {name: [stage.figures[key] for key in HEADLINES] for name, stage in result.stages.items()},
        )
    for kind, found in result.mistakes.items():
        console.print(f"{kind.capitalize()}: {counted(len(found), 'photo')}")
        for mistake in found[:WORST_LISTED]:
            console.print(
                printable(f"  {mistake.path} ({mistake.joint or 'no person found'})"), soft_wrap=True
            )

"""posecore check"""

import json
from dataclasses import replace
from typing import Annotated

from typer import Exit, Option

from .options import Labels, ModelFile
from .terminal import printable, progress_bars, say_all


def check(
    labels: Labels,
    model: ModelFile = None,
    top: Annotated[int | None, Option(metavar="N", min=1, help="List only the N most suspicious.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a list.")] = False,
) -> None:
    """List probable mistakes in labels, the most suspicious first. It changes nothing."""
    from ..checks import check_labels

    with progress_bars() as progress:
        report = check_labels(labels, model, progress=progress)
    shown = replace(report, findings=report.findings[:top])
    if as_json:
        print(json.dumps(shown.to_dict()), flush=True)
    else:
        for finding in shown.findings:
            line = f"{100 * finding.suspicion:3.0f}  {finding}"
            print(printable(line), flush=True)
    say_all([*report.failures.values(), *report.notes, report.summary])
    if report.failures:
        raise Exit(1)

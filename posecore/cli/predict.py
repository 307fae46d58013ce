"""posecore predict"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from .options import MinScore, ModelFile, Scheduler, Structure, Unary, UpperBody, chosen_model, output_name
from .terminal import progress_bars, say, say_all


def predict(
    photos: Annotated[list[Path], Argument(metavar="PHOTOS", help="Photos, folders, or a label file.")],
    out: Annotated[
        str, Option(metavar="FILE.json", help="The COCO keypoints file to write, or - for stdout.")
    ],
    model: ModelFile = None,
    upper_body: UpperBody = None,
    people: Annotated[
        bool, Option("--people", help="Find everyone in each photo, not only the most prominent person.")
    ] = False,
    min_score: MinScore = None,
    unary: Unary = None,
    structure: Structure = None,
    overlay: Annotated[Path | None, Option(metavar="DIR", help="Write each photo with its skeleton.")] = None,
    maps: Annotated[Path | None, Option(metavar="DIR", help="Write each photo's raw maps as .npz.")] = None,
    scheduler: Scheduler = None,
) -> None:
    """Estimate the pose in each photo."""
    from ..data.labels import counted
    from ..estimation import batch

    out = output_name(out)
    with progress_bars() as progress:
        result = batch.predict(
            photos,
            chosen_model(model, unary, structure),
            out=out,
            upper_body=upper_body,
            people=people,
            min_score=min_score,
            overlay=overlay,
            maps=maps,
            scheduler=scheduler,
            progress=progress,
        )
    empty = [f"{photo.path}: no person found" for photo in result.photos if not photo.poses]
    hints = ["--people searches more widely, and may find someone there."] if empty and not people else []
    say_all([*result.notes, *empty, *hints, *result.failures.values()])
    total = counted(len(result.photos) + len(result.failures), "photo")
    failed = f"; {len(result.failures):,} failed" if result.failures else ""
    found = sum(len(photo.poses) for photo in result.photos)
    who = counted(found, "person", "people") if people else "a person"
    say(f"Found {who} in {len(result.photos) - len(empty):,} of {total}{failed}. Wrote {out}")
    if result.failures:
        raise Exit(1)

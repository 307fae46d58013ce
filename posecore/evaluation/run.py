"""From labels and a model, or a file of predictions, to an evaluation."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..data.formats import read_labels
from ..data.formats.writing import size_of
from ..data.labels import LabelledPhoto, LabelSet, counted, require_pixels
from ..data.outputs import check_folder, check_not_inputs
from ..data.photos import content_hash
from ..data.pose import Pose
from ..errors import PoseError
from ..estimation.results import Estimate
from ..running.progress import Progress, no_progress
from .metrics import accuracy_curves, pck, pcp
from .mistakes import find_mistakes
from .pairs import Pairs, can_be_scored, make_pairs, match_photos
from .people import PeopleEvaluation
from .plots import PRECISION_PLOT, plot_files, write_plots, write_precision_plot
from .precision import FEWEST_JOINTS, SMALLEST_BOX, average_precisions, is_counted, precision_curves
from .report import WHOLE_MODEL, Evaluation, Stage

if TYPE_CHECKING:
    from ..models.model import Model

_FLATTERED = "The model learnt from {} of those scored, so these figures flatter it."


def evaluate(
    labels: LabelSet | Path | str,
    model: "Model | Path | str | None" = None,
    *,
    predictions: LabelSet | Path | str | None = None,
    upper_body: float | None = None,
    plots: Path | str | None = None,
    progress: Progress = no_progress,
) -> Evaluation:
    """Score `predictions`, or else `model` (by default the bundled one), against `labels`.

    Where photos are tagged test, or else validation, only those are scored.
    plots: a folder for the accuracy curves and the galleries of the worst photos.
    """
    if predictions is not None and (model is not None or upper_body is not None):
        raise PoseError("predictions are scored as they are: give no model or upper body with them")
    truth = _label_set(labels)
    notes = list(truth.notes)
    held_out = _without_fractions(_held_out(truth, notes), notes)
    photos = [photo for photo in held_out if can_be_scored(photo, truth.skeleton)]
    if not photos:
        raise _nothing_to_score(labels, "both shoulders and both hips labelled", notes)
    if plots is not None:
        _check_plots(Path(plots), plot_files(Path(plots)), truth)

    failures: dict[Path, str] = {}
    learnt_from = None
    by_stage: dict[str, dict[Path, LabelledPhoto]] = defaultdict(dict)
    if predictions is None:
        predicted, failures, learnt_from = _run_model(model, photos, upper_body, by_stage, progress)
    else:
        predicted = _label_set(predictions, suggestions=True)
    found = _predictions_for(photos, truth, predicted)
    pairs = make_pairs(photos, truth.skeleton, found, predicted.skeleton)
    skipped = len(held_out) - len(photos)
    remarks = {
        _FLATTERED: learnt_from,
        "Skipped {} without a labelled torso.": skipped,
        "Only the first person is scored in {} with several.": sum(len(p.accepted) > 1 for p in photos),
        "No prediction for {}: counted as wrong.": sum(photo is None for photo in found),
        "No person was found in {}: counted as wrong.": sum(not photo.poses for photo in found if photo),
    }
    notes += _photo_notes(remarks)
    whole = _score(pairs)
    stages = {}
    for name, by_path in by_stage.items():
        own = [by_path.get(photo.path) for photo in photos]
        stages[name] = _score(make_pairs(photos, truth.skeleton, own, predicted.skeleton))
    evaluation = Evaluation(
        skeleton=truth.skeleton,
        photos=len(photos),
        skipped=skipped,
        figures=whole.figures,
        curves=whole.curves,
        stages=stages | {WHOLE_MODEL: whole} if stages else {},
        mistakes=find_mistakes(pairs),
        learnt_from=learnt_from,
        failures=failures,
        notes=notes,
    )
    if plots is not None:
        write_plots(evaluation, Path(plots))
    return evaluation


def evaluate_people(
    labels: LabelSet | Path | str,
    model: "Model | Path | str | None" = None,
    *,
    predictions: LabelSet | Path | str | None = None,
    upper_body: float | None = None,
    min_score: float | None = None,
    plots: Path | str | None = None,
    progress: Progress = no_progress,
) -> PeopleEvaluation:
    """Like `evaluate`, for everyone in each photo: the average precision of their boxes and parts."""
    if predictions is not None and (model, upper_body, min_score) != (None, None, None):
        raise PoseError("predictions are scored as they are: give no model, upper body or score with them")
    truth = _label_set(labels)
    notes = list(truth.notes)
    held_out = _without_fractions(_held_out(truth, notes), notes)
    photos = [photo for photo in held_out if photo.accepted or not photo.poses]
    if not any(is_counted(pose, truth.skeleton, photo.size) for photo in photos for pose in photo.accepted):
        needs = f"a box of {SMALLEST_BOX} px and {FEWEST_JOINTS} of the 12 limb joints labelled"
        raise _nothing_to_score(labels, needs, notes)
    if plots is not None:
        _check_plots(Path(plots), [Path(plots, PRECISION_PLOT)], truth)

    failures: dict[Path, str] = {}
    learnt_from = None
    if predictions is None:
        options = {"people": True, "upper_body": upper_body, "min_score": min_score, "progress": progress}
        predicted, failures, learnt_from = _predict(model, photos, **options)
    else:
        predicted = _label_set(predictions, suggestions=True)
    found = _predictions_for(photos, truth, predicted)
    people, curves = precision_curves(photos, truth.skeleton, found, predicted.skeleton)
    remarks = {
        _FLATTERED: learnt_from,
        "Took {} without labels to show nobody.": sum(not (p.accepted or p.nobody) for p in photos),
        "No prediction for {}: their people count as missed.": found.count(None),
    }
    notes += _photo_notes(remarks)
    if ignored := sum(len(photo.accepted) for photo in photos) - people:
        why = f"under {SMALLEST_BOX} px or with under {FEWEST_JOINTS} limb joints"
        notes.append(f"Ignored {counted(ignored, 'person', 'people')} {why}.")
    figures = average_precisions(curves)
    evaluation = PeopleEvaluation(len(photos), people, figures, curves, learnt_from, failures, notes)
    if plots is not None:
        write_precision_plot(evaluation, Path(plots))
    return evaluation


def _nothing_to_score(labels: LabelSet | Path | str, needs: str, notes: list[str]) -> PoseError:
    name = "the labels" if isinstance(labels, LabelSet) else labels
    return PoseError(". ".join([f"{name}: nothing to score, as no person has {needs}", *notes[-1:]]))


def _photo_notes(counts: dict[str, int | None]) -> list[str]:
    """Each text with `{}` as "3 photos", unless there are none."""
    return [text.format(counted(count, "photo")) for text, count in counts.items() if count]


def _check_plots(folder: Path, files: list[Path], truth: LabelSet) -> None:
    check_folder(folder)
    check_not_inputs(files, (photo.path for photo in truth.photos))


def _predictions_for(
    photos: list[LabelledPhoto], truth: LabelSet, predicted: LabelSet
) -> list[LabelledPhoto | None]:
    # All labelled photos take part, so that a namesake in another split cannot lend its prediction.
    paths = [photo.path for photo in truth.photos]
    by_path = dict(zip(paths, match_photos(paths, predicted.photos), strict=True))
    found = [_in_pixels(by_path[photo.path], photo) for photo in photos]
    require_pixels(filter(None, found))
    if not any(found):
        raise PoseError(f"the predictions list none of the labelled photos, such as {photos[0].path}")
    return found


def _in_pixels(found: LabelledPhoto | None, photo: LabelledPhoto) -> LabelledPhoto | None:
    """Ultralytics writes its estimates as fractions, in a folder without the photos."""
    return found.in_pixels(size) if found and found.in_fractions and (size := size_of(photo)) else found


def _score(pairs: Pairs) -> Stage:
    return Stage(pck(pairs) | pcp(pairs) | pcp(pairs, loose=True), accuracy_curves(pairs))


def _label_set(source: LabelSet | Path | str, suggestions: bool = False) -> LabelSet:
    return source if isinstance(source, LabelSet) else read_labels(source, suggestions=suggestions)


def _held_out(labels: LabelSet, notes: list[str]) -> list[LabelledPhoto]:
    """The photos to score: real ones, of the test split or else the validation split."""
    real = [photo for photo in labels.photos if not photo.synthetic_from]
    if (copies := len(labels.photos) - len(real)) and any(photo.accepted for photo in real):
        notes.append(f"Left out {counted(copies, 'synthetic photo')}.")
        labels = replace(labels, photos=real)
    elif copies:
        notes.append("These photos are synthetic, so the figures say little about real ones.")
    for split in ("test", "validation"):
        tagged = [photo for photo in labels.photos if photo.split == split]
        if any(photo.accepted for photo in tagged):
            if len(tagged) < len(labels.photos):
                notes.append(f"Scoring the {split} split: {len(tagged):,} of {len(labels.photos):,} photos.")
            return tagged
    return labels.photos


def _without_fractions(photos: list[LabelledPhoto], notes: list[str]) -> list[LabelledPhoto]:
    """A YOLO label whose photo is missing has no pixel coordinates to score against."""
    sized = [photo for photo in photos if not photo.in_fractions]
    if not any(photo.accepted for photo in sized):
        require_pixels(photos)
    if missing := [photo.path for photo in photos if photo.in_fractions]:
        count = counted(len(missing), "missing photo")
        notes.append(f"Left out {count}, such as {missing[0]}: YOLO labels need their photo's size.")
    return sized


def _run_model(
    model: "Model | Path | str | None",
    photos: list[LabelledPhoto],
    upper_body: float | None,
    by_stage: dict[str, dict[Path, LabelledPhoto]],
    progress: Progress,
) -> tuple[LabelSet, dict[Path, str], int]:
    """by_stage: is filled with the predictions of each stage of the model."""
    from ..inspection.structure import poses_by_stage

    def keep_stages(path: Path, estimate: Estimate) -> None:
        assert estimate.reading
        for name, points in poses_by_stage(estimate.reading, estimate.has_base).items():
            by_stage[name][path] = LabelledPhoto(path, [Pose(points)] if estimate.poses else [])

    return _predict(model, photos, upper_body=upper_body, each=keep_stages, progress=progress)


def _predict(
    model: "Model | Path | str | None", photos: list[LabelledPhoto], **options: Any
) -> tuple[LabelSet, dict[Path, str], int]:
    """The predictions, the photos that failed, and how many of the rest the model learnt from."""
    # Scoring a file needs no engine.
    from ..estimation.batch import predict
    from ..models.file import as_model, load_model

    model = as_model(model)
    predicted = predict([photo.path for photo in photos], model, **options)
    learnt = model.photo_hashes
    if options.get("people") and model.deepest.network and model.people_detector is model.deepest.detector:
        learnt |= load_model().photo_hashes  # A network borrows the bundled model's detector.
    known = sum(content_hash(photo.path) in learnt for photo in predicted.photos) if learnt else 0
    return predicted, predicted.failures, known

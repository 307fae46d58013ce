"""Sets the score below which a model reports nobody, from photos of nobody."""

from collections.abc import Sequence
from dataclasses import replace

from ..estimation.calibration import even_score_above
from ..estimation.estimator import Estimator
from ..estimation.locating import locate
from ..features.views import Pyramid
from ..models.model import Model
from ..running.parallel import map_with_progress
from ..running.progress import Progress

_FEWEST_BACKGROUNDS, _MOST_BACKGROUNDS = 20, 250
_STAGE = "Scoring backgrounds"


def with_threshold(model: Model, backgrounds: Sequence[Pyramid], progress: Progress) -> Model:
    if len(backgrounds) < _FEWEST_BACKGROUNDS:
        return model
    return _raised(model, backgrounds[:: 1 + len(backgrounds) // _MOST_BACKGROUNDS], progress)


def _raised(model: Model, backgrounds: Sequence[Pyramid], progress: Progress) -> Model:
    """A model reports whoever its base does, so its copy of the base is raised too."""
    if model.network:
        return model

    def presence(empty: Pyramid) -> float:
        reading, _ = locate(model, empty, None)
        return (reading if model.base else Estimator(model).read_closely(empty, reading)).presence

    presences = map_with_progress(presence, backgrounds, _STAGE, progress)
    even_score = max(model.even_score, even_score_above(presences))
    base = model.base and replace(model.base, model=_raised(model.base.model, backgrounds, progress))
    return replace(model, even_score=even_score, base=base)

"""The stages of training. Each takes what the ones before it made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..features.stack import IMAGE_BANKS, MAP_KINDS, PADDING, Bytes, banks_with_maps
from ..forest.boosting import Samples, boost_group, refit
from ..forest.grower import Probes
from ..forest.trees import GROUP, Forest
from ..layers.limbs import ACROSS, ALONG, LimbScorer
from ..layers.map_layer import MapLayer
from ..layers.offsets import OffsetRegressor
from ..running.progress import Progress
from ..settings import Boosting, Settings
from ..structure.fitting import fit_mixture
from ..structure.mixture import Mixture
from .augment import Example, draw_examples
from .people import TrainingSet
from .samples import Sampler
from .stage_names import LIMBS, OFFSETS, STRUCTURE, layer_stage

MakeSamples = Callable[[Sequence[Example], Forest | None, np.random.Generator], Samples]
Watch = Callable[[str, Sequence[Forest], Samples], bool]
"""Told after every eight trees: the stage, its groups of trees so far, and their samples. True ends it."""
_STRUCTURE_POSES = 4000


@dataclass(frozen=True, eq=False)
class Stages:
    data: TrainingSet
    settings: Settings
    skin: Bytes
    seed: int
    progress: Progress
    watch: Watch

    def _rng(self, stage: str) -> np.random.Generator:
        """Each stage has its own random numbers, so it can be repeated without the others."""
        return np.random.default_rng([self.seed, *stage.encode()])

    @property
    def _has_base(self) -> bool:
        return bool(self.data.people[0].guesses)

    def _sampler(self, layers: Sequence[MapLayer]) -> Sampler:
        return Sampler(np.array(self.data.skeleton.edges), self.skin, layers, self._has_base)

    def _probes(self, image: Sequence[tuple[float, int]], maps: Sequence[tuple[float, int]] = ()) -> Probes:
        """From a (share, reach in cells) for each image bank and each kind of map."""
        blocks = (banks_with_maps(len(self.data.skeleton)) - IMAGE_BANKS) // MAP_KINDS
        shares, reach = np.array([*image, *[(share / blocks, reach) for share, reach in maps] * blocks]).T
        return Probes(
            shares / shares.sum(),
            np.minimum(np.column_stack([reach, reach]) * self.settings.patch_size, PADDING).astype(np.int64),
            0.15,
        )

    def _boost(
        self,
        stage: str,
        boosting: Boosting,
        probes: Probes,
        share_of_nobody: float,
        make_samples: MakeSamples,
    ) -> Forest:
        rng = self._rng(stage)
        groups: list[Forest] = []
        self.progress(stage, 0, boosting.trees)
        for _ in range(boosting.rounds):
            examples = draw_examples(self.data, boosting.views, share_of_nobody, self.settings, rng)
            samples = make_samples(examples, Forest.joined(groups) if groups else None, rng)
            groups = refit(samples, groups, boosting.rate)
            for _ in range(boosting.groups):
                groups.append(boost_group(samples, probes, boosting, rng))
                self.progress(stage, len(groups) * GROUP, boosting.trees)
                if self.watch(stage, groups, samples):
                    return Forest.joined(groups)
            del samples  # Before the next round's are made: they are most of training's memory.
        return Forest.joined(groups)

    def layer(self, earlier: Sequence[MapLayer]) -> MapLayer:
        if earlier or self._has_base:
            probes = self._probes([(3, 9), (0.5, 5), (1, 12)], [(2, 20), (2, 26), (2, 12)])
        else:
            probes = self._probes([(3, 8), (0.5, 5), (2, 12)])
        boosting = self.settings.layers[len(earlier)]
        return MapLayer(
            self._boost(
                layer_stage(len(earlier) + 1),
                boosting,
                probes,
                self.settings.empty_views,
                self._sampler(earlier).for_layer,
            )
        )

    def mixture(self) -> Mixture:
        rng = self._rng(STRUCTURE)
        self.progress(STRUCTURE, 0, 1)
        examples = draw_examples(self.data, _STRUCTURE_POSES, 0, self.settings, rng)
        poses = np.array([example.poses[0] for example in examples])
        mixture = fit_mixture(
            self.data.skeleton, poses, self.settings.components, self.settings.clusters, rng
        )
        self.progress(STRUCTURE, 1, 1)
        return mixture

    def limbs(self, layers: Sequence[MapLayer], mixture: Mixture) -> LimbScorer:
        shares = np.array([3.0, 3.0, 1.0, 3.0])
        probes = Probes(shares / shares.sum(), np.tile((ALONG // 2, ACROSS // 2), (len(shares), 1)), 1.0)
        make_samples = partial(self._sampler(layers).for_limbs, mixture=mixture)
        return LimbScorer(
            self.data.skeleton, self._boost(LIMBS, self.settings.limbs, probes, 0, make_samples)
        )

    def offsets(self, layers: Sequence[MapLayer]) -> OffsetRegressor:
        probes = self._probes([(3, 6), (3, 6), (1, 8)], [(2, 6), (0, 0), (1, 6)])
        return OffsetRegressor(
            self._boost(OFFSETS, self.settings.offsets, probes, 0, self._sampler(layers).for_offsets)
        )

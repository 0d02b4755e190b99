"""The self-building layers of a StackNet (Markus et al. 2022), and the network of members that they make."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.columns import Column
from sequela.data.sample import Sample
from sequela.fitting.preparation import unit_range
from sequela.model.forms.form import Form, Join, Member, Select, WeightedSum, chain
from sequela.stacking.simplex import simplex_minimum
from sequela.stacking.tuning import Tuned

Layer = dict[str, Tuned]
"""By name, in the order of the candidates."""
Retune = Callable[[Sequence[str], Layer], Layer]
"""Tune these candidates again with a layer's predictions as further inputs. Any that fail are left out."""


def build_layers(first: Layer, retune: Retune) -> list[Layer]:
    """Promote the better half of a layer for as long as that helps. The bottom layer comes first."""
    layers = [first]
    while len(layers[-1]) >= (2 if len(layers) == 1 else 3):
        current = layers[-1]
        promoted = _promote(current, retune)
        if not promoted:
            break
        layers[-1:] = [without(current, promoted), promoted]
    return layers


def _promote(current: Layer, retune: Retune) -> Layer:
    """Those of the better half whose loss falls when they see the predictions of the rest."""
    better_half = sorted(current, key=lambda name: current[name].loss)[: len(current) // 2]
    moved = [name for name in current if name in better_half]
    retuned = retune(moved, without(current, moved))
    improved = [name for name in retuned if retuned[name].loss < current[name].loss]
    if improved == moved:
        return retuned
    # One that is sent back would feed nothing, unless the others are tuned once more with it as an input.
    retuned = retune(improved, without(current, improved)) if improved else {}
    return retuned if list(retuned) == improved else {}


def without(layer: Layer, names: Collection[str]) -> Layer:
    return {name: tuned for name, tuned in layer.items() if name not in names}


def _held_out(layer: Layer) -> Floats:
    """n × members, each the mean over the repeats."""
    return np.hstack([tuned.held_out.mean(axis=0) for tuned in layer.values()])


def inputs_above(layer: Layer, sample: Sample) -> tuple[Sample, Form]:
    """The sample's columns and this layer's predictions, the latter scaled from 0 to 1.

    The training rows get held-out predictions, since a member that memorises would otherwise look perfect.
    The form gives new rows those of the refitted members; its input may have further columns at the end.
    """
    titles = tuple(Column(f"{tuned.title} prediction") for tuned in layer.values())
    scaled = unit_range(replace(sample, x=_held_out(layer), columns=titles))
    above = replace(sample, x=np.hstack([sample.x, scaled.sample.x]), columns=sample.columns + titles)
    return above, Join((Select(np.arange(len(sample.columns))), chain(Join(_members(layer)), scaled.form)))


@dataclass(frozen=True, eq=False)
class StackNet:
    layers: list[Layer]
    weights: dict[str, float]
    """For each candidate of the top layer. One of weight 0 is no part of the form."""
    form: Form


def connect(layers: list[Layer], sample: Sample) -> StackNet:
    """Feed each layer to the next, and weigh the top one to the least held-out squared error."""
    *lower, top = layers
    errors = (_held_out(top) - sample.y[:, None]) * np.sqrt(sample.mass)[:, None]
    weights = simplex_minimum(errors.T @ errors, np.zeros(len(top)))
    feeds = [inputs_above(layer, sample)[1] for layer in lower]
    blend = WeightedSum(tuple(compress(_members(top), weights)), weights[weights > 0])
    by_name = dict(zip(top, weights.tolist(), strict=True))
    return StackNet(layers, by_name, chain(*feeds, blend))


def _members(layer: Layer) -> tuple[Member, ...]:
    return tuple(Member(tuned.title, tuned.form) for tuned in layer.values())

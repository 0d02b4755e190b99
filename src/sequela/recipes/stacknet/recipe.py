"""The StackNet framework: clean, transform, normalise, select by a two-tier vote, and build the layers."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from sequela.core.arrays import Ints
from sequela.core.errors import InputError
from sequela.data.sample import Sample
from sequela.fitting.group_means import fill_within
from sequela.fitting.learner import Learner
from sequela.fitting.preparation import keep, one_hot, prepare, unit_range
from sequela.model.forms.form import chain
from sequela.recipes.recipe import Stack
from sequela.recipes.stacknet.account import details, member_weights, notes
from sequela.recipes.stacknet.comparators import comparators
from sequela.recipes.stacknet.options import StackNetOptions
from sequela.recipes.stacknet.regressors import RandomSearch, six_regressors
from sequela.runner.runner import Runner
from sequela.selection.two_tier import two_tier_vote
from sequela.stacking.layers import build_layers, connect


def fit(
    sample: Sample,
    options: StackNetOptions,
    runner: Runner,
    always_keep: tuple[str, ...] = (),
    candidates: Sequence[Learner] | None = None,
) -> Stack:
    """It offers no held-out predictions: the vote sees every outcome, so inner errors are too small."""
    if sample.outcome.kind != "score":
        raise InputError(
            "The recipe 'stacknet' predicts scores only. For this outcome use the recipe 'auto'."
        )
    keys = _positions(sample, options.impute_within, "impute_within")
    forced = _positions(sample, always_keep, "always_keep")

    stages = partial(fill_within, keys=options.impute_within), one_hot, unit_range
    prepared = prepare(sample, *stages)

    vote = two_tier_vote(
        prepared.sample,
        runner.scope("selection", 0.3),
        np.isin(prepared.sources, forced),
        options.folds,
        options.filter_count,
    )
    # Preparing only the predictors that are left gives the same columns, and a model that asks for no others.
    used = np.union1d(prepared.sources[vote.kept], keys)
    kept = np.flatnonzero(vote.kept[np.isin(prepared.sources, used)])
    selected = prepare(sample, partial(keep, columns=used), *stages, partial(keep, columns=kept))

    search = RandomSearch(
        candidates or six_regressors(), selected.sample, options, runner.scope("layers", 0.7)
    )
    first, dropped = search.first_layer()
    net = connect(build_layers(first, search.above), selected.sample)
    rivals = comparators(selected, first, search, options.typical_top)
    runner.progress.finish()

    return Stack(
        form=chain(selected.form, net.form),
        held_out=None,
        predictors=tuple(sample.columns[j].name for j in used),
        members=member_weights(net),
        details=dict(details(prepared.sample.names, vote, net, search.contest, options)),
        comparators=rivals,
        dropped=dropped,
        notes=notes(vote, first, search.contest, options),
    )


def _positions(sample: Sample, names: tuple[str, ...], option: str) -> Ints:
    for name in names:
        if name not in sample.names:
            raise InputError(f"{option} names '{name}', which is not a predictor. Add it to the predictors.")
    return np.array([sample.names.index(name) for name in names], dtype=np.int64)

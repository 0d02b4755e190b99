"""Each recipe in words, with the settings that it ran with."""

from collections.abc import Iterator
from typing import cast

from sequela.core.text import counted, listed
from sequela.recipes.details import AutoDetails, PrunedStackDetails, StackNetDetails
from sequela.reporting.facts import StackFacts
from sequela.reporting.numbers import exact
from sequela.reporting.sections.recipes import correlated
from sequela.reporting.view import View


def recipe_method(view: View, stack: StackFacts) -> Iterator[str]:
    match stack["recipe"]:
        case "auto":
            yield from _auto(view, cast(AutoDetails, stack["details"]))
        case "stacknet":
            yield from _stacknet(cast(StackNetDetails, stack["details"]))
        case "pruned-stack":
            yield from _pruned_stack(view, cast(PrunedStackDetails, stack["details"]))


def _auto(view: View, details: AutoDetails) -> Iterator[str]:
    titles = dict.fromkeys(one["title"] for one in details["candidates"])
    yield (
        f"The stack was built from these candidates, at {details['effort']} effort: {listed(titles)}. All "
        f"were fitted on {details['inner_folds']} shared inner folds, where any with several settings was "
        f"tuned by {details['inner_measure']}, and their out-of-fold predictions were blended with "
        "non-negative weights. Each member is the average of its fits on those folds, and the blend's "
        "calibration slope was corrected on its out-of-fold predictions."
        + (" Classes were not rebalanced." if view.is_risk else "")
    )


def _stacknet(details: StackNetDetails) -> Iterator[str]:
    families = [f"{family} ({', '.join(selectors)})" for family, selectors in details["families"].items()]
    titles = sorted(one["title"] for layer in details["layers"] for one in layer)
    yield (
        "The stack followed the StackNet framework of Markus and others (2022). Blanks were filled with "
        "means or commonest levels, categories were one-hot encoded, and columns were scaled to run from 0 "
        f"to 1. Three families of selectors voted: {listed(families)}. A family kept a column that two of "
        "its selectors chose, and a column was kept if two families kept it."
    )
    yield (
        f"The regressors ({listed(titles)}) were each tuned by RMSE over "
        f"{counted(details['settings'], 'random setting')} on {details['inner_folds']} inner folds. The "
        "better half moved up a layer, where they also saw the others' out-of-fold predictions, and stayed "
        "there only if they improved. The top layer was combined with least-squares weights that are "
        "non-negative and sum to 1."
    )
    kept, layers = sum(vote["kept"] for vote in details["votes"]), len(details["layers"])
    yield (
        f"On all rows, the vote kept {kept:,} of {len(details['votes']):,} encoded columns, and the stack "
        f"had {counted(layers, 'layer')}."
    )


def _pruned_stack(view: View, details: PrunedStackDetails) -> Iterator[str]:
    titles = [one["title"] for one in details["candidates"]]
    race = (
        " Settings that were clearly beaten skipped the later folds." if details["search"] == "race" else ""
    )
    weighted = " Patients censored before the horizon were allowed for by censoring weights."
    yield (
        f"The classifiers ({listed(titles)}) were each tuned by AUC over up to "
        f"{counted(details['settings'], 'random setting')}, on "
        f"{counted(details['inner_repeats'], 'repeat')} of {details['inner_folds']} inner folds.{race} The "
        "rarer class was upsampled to the size of the other within each training part, and never in "
        "held-out rows." + (weighted if view.outcome["kind"] == "time" else "")
    )
    removed = [step["removed"] for step in details["removal"] if step["removed"]]
    yield (
        f"While more than two classifiers remained and the highest correlation of {correlated(details)} "
        f"exceeded {exact(details['threshold'])}, the one of that pair with the higher mean correlation was "
        f"removed. On all rows, that removed {listed(removed)}. A logistic regression combined the "
        "out-of-fold probabilities of the rest. It was fitted at the true event rate, so that its risks "
        "are not inflated by the upsampling."
    )


def comparators(view: View) -> str:
    regression = (
        "cause-specific Cox" if view.outcome["kind"] == "time" else "logistic" if view.is_risk else "linear"
    )
    words = {
        "regression": f"a penalised {regression} regression",
        "short": "a short regression on a few predictors selected within each training set",
        "clinical": "a regression on prespecified clinical predictors",
        "original": "the model before recalibration",
        "mean": f"giving every patient the average {view.quantity}",
    }
    others = [
        words.get(model, title) for model, title in view.assessment["titles"].items() if model != "prediction"
    ]
    return f"On the same patients, {view.subject} was compared with: {'; '.join(others)}." if others else ""

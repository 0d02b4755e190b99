"""Results to report on. The measures are real; the models are known lines, so nothing has to be fitted."""

from dataclasses import replace

import numpy as np

from sequela.data.cohort import Cohort, Grouping
from sequela.data.columns import Column
from sequela.data.outcomes import Binary, Score, TimeToEvent
from sequela.data.sample import Sample
from sequela.model.forms.form import chain
from sequela.model.forms.linear import Linear, Link, logistic
from sequela.runner.runner import Runner
from sequela.validation.assess import assess
from sequela.validation.describe import describe_cohort
from sequela.validation.held_out import HeldOut, HeldOutFold

TITLES = {
    "prediction": "Stack",
    "regression": "Penalised regression",
    "short": "Short model",
    "mean": "The average",
}
RECIPES = {"score": "stacknet", "binary": "pruned-stack", "time": "auto"}
SLOPES = np.array([0.9, -0.5, 0.4])
ROWS = 600


def results(*outcomes, purpose="development", title="Late effects"):
    origin = {
        "created": "2030-01-01T00:00:00+00:00",
        "versions": {"sequela": "1.2.3"},
        "seed": 1,
        "data_name": f"{title}.csv",
        "data_fingerprint": "d" * 64,
        "study_fingerprint": "5" * 64,
    }
    files = {"prediction": "model.sequela", "regression": "regression.sequela", "short": "short.sequela"}
    return {
        "format": 1,
        "purpose": purpose,
        "title": title,
        "notes": [],
        "model_files": files if purpose == "development" else {},
        "outcomes": list(outcomes),
        "provenance": origin,
    }


def outcome(kind, named=str, simple_share=1.0, signal=1.0, horizons=(2.0, 5.0)):
    """`named` changes all that a user types. The simple models find `simple_share` of the stack's signal."""
    cohort = _cohort(kind, named, signal, horizons)
    held_out = HeldOut([_fold(cohort, centre, simple_share) for centre in range(4)], TITLES)
    names = cohort.sample.names
    return {
        "name": cohort.name,
        "kind": kind,
        "event": cohort.event,
        "horizons": list(horizons) if kind == "time" else [],
        "time_unit": cohort.time_unit,
        "landmark": None,
        "competing": [named("death")] if kind == "time" else [],
        "cutoff": cohort.cutoff,
        "candidate_predictors": names,
        "left_out": {named("record"): "it looks like an identifier"},
        "warnings": [f"The column {named('dose')} may be known only later."],
        "reading_notes": [f"In {named('age')}, 'n.d.' was read as blank."],
        "design": {"method": "by", "folds": 4, "repeats": 1, "by": cohort.by.name},
        "cohort": describe_cohort(cohort),
        "assessment": assess(cohort, held_out, Runner()),
        "stack": _stack(RECIPES[kind], names),
    }


def _cohort(kind, named, signal, horizons):
    rng = np.random.default_rng(1)
    x = np.column_stack([rng.normal(size=(ROWS, 2)).round(1), rng.integers(3, size=ROWS)])
    sites = tuple(map(named, ["larynx", "mouth", "nose"]))
    columns = (
        Column(named("age")),
        Column(named("dose"), unit=named("Gy")),
        Column(named("site"), "category", sites),
    )
    # The last centre has three patients, and so nothing can be estimated in it.
    centres = np.minimum(np.arange(ROWS) // 199, 3)
    return Cohort(
        name=named(f"late {kind}"),
        sample=Sample.of(x, _observed(kind, signal * x @ SLOPES, horizons, rng), columns),
        rows=np.arange(ROWS) + 1,
        event=None if kind == "score" else named("Yes"),
        time_unit=named("years") if kind == "time" else None,
        cutoff=1.0 if kind == "score" else None,
        thresholds=() if kind == "score" else (0.2,),
        by=Grouping(named("hospital"), tuple(map(named, ["North", "South", "East", "West"])), centres),
        subgroups=(Grouping(named("site"), sites, x[:, 2].astype(np.int64)),),
        excluded={f"{named('age')} is below 18": 12},
    )


def _observed(kind, line, horizons, rng):
    if kind == "score":
        return Score.of(line + rng.normal(size=ROWS))
    has_event = rng.random(ROWS) < logistic(line - 1)
    if kind == "binary":
        return Binary.of(has_event)
    time, censoring = rng.uniform(0, np.where(has_event, 5, 30)), rng.uniform(1, 15, ROWS)
    status = np.where(censoring < time, 0, np.where(has_event, 1, 2))
    return TimeToEvent.of(status, np.minimum(time, censoring), horizons)


def _form(outcome, slopes):
    risks = np.clip(outcome.mean(), 0.01, 0.99)
    intercepts = np.log(risks / (1 - risks)) - 0.5 if outcome.is_risk else np.zeros(1)
    line = Linear(np.tile(slopes[:, None], len(intercepts)), intercepts)
    return chain(line, Link("logistic")) if outcome.is_risk else line


def _fold(cohort, centre, simple_share):
    rows, sample = np.flatnonzero(cohort.by.codes == centre), cohort.sample
    slopes = SLOPES + np.random.default_rng(centre).normal(0, 0.03, 3)
    form, simple = (_form(sample.outcome, share * slopes) for share in (1, simple_share))
    predictions = {"prediction": form.predict(sample.x[rows]), "regression": simple.predict(sample.x[rows])}
    predictions |= {
        "short": predictions["regression"],
        "mean": np.tile(sample.outcome.mean(), (len(rows), 1)),
    }
    fold = HeldOutFold(
        1, str(centre), rows, predictions, ROWS - len(rows), form, tuple(sample.names), {"Forest": 1}
    )
    return replace(fold, cuts=dict.fromkeys(predictions, 0.3)) if sample.outcome.kind == "binary" else fold


def _stack(recipe, names):
    formula = {
        "preparation": [f"A blank {names[0]} counts as 0."],
        "sums": ["sum"],
        "intercepts": [-1.25],
        "terms": [{"term": name, "coefficients": [0.1234567]} for name in names],
        "result": ["The prediction is the sum."],
        "baseline": [],
    }
    return {
        "recipe": recipe,
        "details": _details(recipe, names),
        "predictors": names,
        "always_keep": names[:1],
        "members": {"Forest": 0.7, "Splines": 0.3},
        "dropped": {"Kernel": "it ran out of luck"},
        "notes": ["The kernel saw at most 2,000 rows."],
        "keeps_rows": [],
        "formulas": {"regression": formula, "short": formula},
    }


def _details(recipe, names):
    weights = {"Trees": None, "Forest": 0.7, "Splines": 0.3}
    candidates = [
        {
            "name": title.lower(),
            "title": title,
            "setting": {"depth": 3},
            "inner_score": 0.71,
            "weight": weight,
        }
        for title, weight in weights.items()
    ]
    common = {"settings": 7, "inner_folds": 3}
    if recipe == "auto":
        return common | {
            "effort": "quick",
            "inner_measure": "Brier score",
            "candidates": candidates,
        }
    if recipe == "stacknet":
        families = {family: [f"{family} {k}" for k in "ABC"] for family in ("wrapper", "embedded", "filter")}
        votes = [
            {
                "column": name,
                "selectors": ["filter A", "filter C"],
                "families": ["filter"],
                "forced": k == 0,
                "kept": k == 0,
            }
            for k, name in enumerate(names)
        ]
        return common | {"families": families, "votes": votes, "layers": [candidates[:1], candidates[1:]]}
    matrix = [[1, 0.9, -0.2], [0.9, 1, 0.5], [-0.2, 0.5, 1]]
    return common | {
        "inner_repeats": 1,
        "search": "race",
        "correlate": "predictions",
        "threshold": 0.75,
        "candidates": candidates,
        "removal": [
            {"names": list(weights), "correlations": matrix, "pair": ["Trees", "Forest"], "removed": "Trees"},
            {
                "names": ["Forest", "Splines"],
                "correlations": [[1, 0.5], [0.5, 1]],
                "pair": [],
                "removed": None,
            },
        ],
        "intercept": -2.0,
        "aggregate": "ranks",
        "importance": [
            {"column": name, "importance": 3.0 - k, "direction": direction, "within_knee": k < 2}
            for k, (name, direction) in enumerate(
                zip(names, ["higher risk", "lower risk", None], strict=True)
            )
        ],
        "model_free": [],
    }


def awkward(name):
    """Markup, a formula, TeX, control characters, Chinese and great length, all in one name."""
    return (
        f'=1+1 $x$ 年齡 {name} <script>window.ran=1</script>"><img src=x>\x1b[2J\x00\n../{"W" * 200} _$\\y$'
    )

"""A methods section, written from what ran. What holds for every outcome is said once."""

from collections.abc import Callable, Iterable, Iterator

from sequela.core.text import counted, listed
from sequela.reporting.document import Blocks, Heading, Items, Paragraph
from sequela.reporting.numbers import TERMS
from sequela.reporting.sections.recipe_methods import comparators, recipe_method
from sequela.reporting.sections.sample_size import size_statement
from sequela.reporting.view import View, views

PARAGRAPH_LENGTH = 700
Sentences = Iterator[str]


def methods(outcomes: list[View]) -> Blocks:
    topics: dict[str, Callable[[View], Iterable[str]]] = {
        "Patients and outcomes": _patients,
        "Sample size": _sample_size,
        "Models": _models,
        "Validation": _validation,
        "Measures": _measures,
    }
    for heading, write in topics.items():
        yield Heading(heading)
        for opening, texts in _by_outcomes(outcomes, write).items():
            yield from (Paragraph(opening + text) for text in _paragraphs(texts))
    if notes := _by_outcomes(outcomes, lambda view: view.notes):
        yield Heading("Caps and adjustments")
        yield Items([opening + text for opening, texts in notes.items() for text in texts])
    origin = outcomes[0].results["provenance"]
    programs = listed(f"{program} {version}" for program, version in origin["versions"].items())
    yield Heading("Software")
    yield Paragraph(f"The analysis used {programs}, with the random seed {origin['seed']}.")


def _by_outcomes(outcomes: list[View], write: Callable[[View], Iterable[str]]) -> dict[str, list[str]]:
    """Each distinct text once, under the words that say which outcomes it is for: none if it is for all."""
    holders: dict[str, list[str]] = {}
    for view in outcomes:
        for text in filter(None, write(view)):
            holders.setdefault(text, []).append(f"'{view.outcome['name']}'")
    texts: dict[str, list[str]] = {}
    for text, names in holders.items():
        texts.setdefault("" if len(names) == len(outcomes) else f"For {listed(names)}: ", []).append(text)
    return dict(sorted(texts.items(), key=lambda item: item[0] != ""))


def _paragraphs(texts: list[str]) -> list[str]:
    """Short texts run together."""
    paragraphs = texts[:1]
    for text in texts[1:]:
        if len(paragraphs[-1]) + len(text) <= PARAGRAPH_LENGTH:
            paragraphs[-1] += f" {text}"
        else:
            paragraphs.append(text)
    return paragraphs


def _patients(view: View) -> Sentences:
    flow, names = view.outcome["cohort"]["flow"], view.outcome["candidate_predictors"]
    patients = f", from {counted(flow['patients'], 'patient')}" if flow["patients"] != flow["rows"] else ""
    excluded = [f"{one['reason']} ({one['rows']:,})" for one in flow["excluded"]]
    yield f"The aim was to predict {'; '.join(one.target for one in views(view.results))}."
    yield (
        f"Of {counted(flow['rows_in_file'], 'row')} in the data, {flow['rows']:,} were analysed{patients}."
        + (f" Rows were excluded for these reasons: {'; '.join(excluded)}." if excluded else "")
    )
    if view.outcome["kind"] == "time":
        yield "The prediction is the cumulative incidence, and incomplete follow-up was treated as censoring."
    if view.outcome["competing"]:
        yield "Patients who had a competing event first counted as never having the event."
    if names:
        kept = stack["always_keep"] if (stack := view.outcome.get("stack")) else []
        yield (
            f"The {'candidate ' if view.is_development else ''}predictors were {listed(names, 100)}, all "
            "assumed known at the time of prediction."
            + (f" The study forced {listed(kept)} to be kept." if kept else "")
        )


def _sample_size(view: View) -> Sentences:
    yield size_statement(view)
    if view.is_development:
        yield view.outcome["cohort"]["sample_size"]["assumption"]


def _models(view: View) -> Sentences:
    if stack := view.outcome.get("stack"):
        yield (
            "No row was excluded for a blank predictor: each model fills or uses blanks by rules learned "
            "from its own training rows. Undeclared levels with fewer than five patients were pooled."
        )
        yield from recipe_method(view, stack)
        if stack["dropped"]:
            yield f"In the fit on all rows, these failed and were dropped: {listed(stack['dropped'])}."
    elif view.results["purpose"] == "update":
        yield (
            "An existing model was recalibrated by a new intercept and slope for its predictions. Its "
            "predictors and its ranking of patients were left as they were."
        )
    elif view.results["purpose"] == "validation":
        yield "An existing model was applied as it was saved, with its own coding of columns and blanks."
    else:
        yield "The predictions were made elsewhere, and taken as given."
    yield comparators(view)


def _validation(view: View) -> Sentences:
    text = f"Performance was estimated by {view.design}."
    if view.outcome["design"]["method"] != "external":
        steps = (
            "Every step, from filling blanks to selection, tuning and weighting,"
            if view.is_development
            else "The recalibration"
        )
        text += (
            f" {steps} was repeated within each training set, with all rows of one patient on the same side. "
            "The saved model was then fitted on all rows."
        )
    yield text
    if (centres := view.main["centres"]) and centres["pooled"]:
        yield (
            f"Measures were pooled over the values of '{centres['column']}' by random-effects meta-analysis "
            "(restricted maximum likelihood, with the Hartung–Knapp interval where that was wider)."
        )
    if subgroups := [f"'{one['column']}'" for one in view.main["subgroups"]]:
        yield f"Performance was also estimated in subgroups of {listed(subgroups)}."
    for one in view.assessment["stability"]:
        source = "the validation folds" if one["source"] == "folds" else "bootstrap samples of the patients"
        yield f"Stability was judged from {counted(one['refits'], 'refit')} on {source}."


def _measures(view: View) -> Sentences:
    at, found = view.main, view.assessment["verdict"]
    if not at["models"]:
        return
    measures = view.measures
    parts = [f"The measures were {listed(TERMS[measure].name for measure in TERMS if measure in measures)}."]
    if view.outcome["kind"] == "time":
        within = f", estimated within each value of '{at['centres']['column']}'" if at["centres"] else ""
        parts.append(
            f"They were weighted by the inverse Kaplan–Meier probability of remaining uncensored{within}."
        )
    if view.ranked_within:
        parts.append(f"Measures of ranking compared only patients with the same '{view.ranked_within}'.")
    elif view.outcome["design"]["folds"] > 1:
        parts.append("Measures of ranking compared patients only within a fold.")
    if any(one["smooth"]["x"] for one in at["calibration"].values()):
        parts.append("Calibration curves were restricted cubic splines.")
    if at["treat_all"]:
        parts.append("Clinical usefulness was judged by net benefit over a range of thresholds.")
    if thresholds := [view.threshold(one["threshold"]) for one in at["thresholds"]]:
        parts.append(
            f"Patients were also classified by a prediction of at least {listed(thresholds, word='or')}."
        )
    if view.assessment["importance"]:
        parts.append("Predictors were ranked by held-out permutation importance, which is not causal.")
    yield " ".join(parts)
    yield "Intervals were computed from influence functions."
    yield view.assessment["intervals"].get("measures", "")
    yield from view.assessment["warnings"]
    if found["gains"]:
        yield (
            f"The verdict rested on the paired 95% interval of one measure, fixed in advance: "
            f"{TERMS[found['measure']].name}. A gain was claimed only where that interval excluded zero."
        )

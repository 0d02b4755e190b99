import copy

import pytest

from sequela.reporting.compose import compose
from sequela.reporting.document import Figure, Table
from sequela.reporting.markup import render
from sequela.reporting.sections.tripod import tripod_items
from tests.reporting import examples


def blocks(results, kind):
    chapters = compose(results).chapters
    return {one.file(block): block for one in chapters for block in one.blocks() if isinstance(block, kind)}


def cells(table):
    return [[cell.full_text for cell in row.cells] for row in table.rows]


def methods(results):
    [chapter] = (one for one in compose(results).chapters if one.title == "Methods")
    return " ".join(getattr(block, "text", None) or " ".join(block.items) for block in chapter.blocks())


def made_elsewhere(outcome):
    return {key: value for key, value in outcome.items() if key != "stack"}


def test_sections_come_in_the_order_that_a_reviewer_reads(study):
    chapters = compose(examples.results(study["outcomes"][1])).chapters
    assert [section.title for chapter in chapters for section in chapter.sections] == [
        *["Verdict", "Patient flow", "Table 1", "Missing data", "Sample size", "Model comparison"],
        *["Calibration", "Decision curve", "Risk distributions", "Centres", "Subgroups", "Stability"],
        *["Predictors", "The stack", "Methods", "Provenance", "TRIPOD+AI items"],
    ]


def test_no_two_tables_or_figures_share_a_file_even_if_outcomes_have_like_names(study):
    outcomes = [outcome | {"name": name} for outcome in study["outcomes"] for name in ("a/b", "A b", "??")]
    chapters = compose(examples.results(*outcomes)).chapters
    files = [
        one.file(block) for one in chapters for block in one.blocks() if isinstance(block, Table | Figure)
    ]
    assert len(files) == len({file.casefold() for file in files})


def test_each_recipe_has_its_own_figures(study):
    assert {
        "figures/1-late-score-layers.svg",
        "tables/1-late-score-votes.csv",
        "tables/2-late-binary-classification.csv",
        "figures/2-late-binary-removal.svg",
        "figures/2-late-binary-ranked-importance.svg",
        "figures/3-late-time-members.svg",
        "figures/3-late-time-risk-groups.svg",
    } <= set(blocks(study, Table | Figure))


def test_a_vote_stands_under_its_selector_and_its_family(study):
    table = blocks(study, Table)["tables/1-late-score-votes.csv"]
    marks = {title: mark for title, mark in zip(table.header, cells(table)[0], strict=True) if mark}
    assert marks == {
        "Column": "age",
        "filter A": "●",
        "filter C": "●",
        "Filter family": "✓",
        "Kept": "forced",
    }


def test_several_scores_are_compared_by_their_mean_nrmse(study):
    first, second = study["outcomes"][0], copy.deepcopy(study["outcomes"][0]) | {"name": "other"}
    nrmse = second["assessment"]["performance"][0]["models"]["prediction"]["measures"]["nrmse"]
    before, nrmse["value"] = nrmse["value"], 0.5
    table = blocks(examples.results(first, second), Table)["tables/study-nrmse.csv"]
    assert table.rows[-1].cells[1].numbers == pytest.approx([(before + 0.5) / 2])


def test_the_recommended_formula_follows_the_verdict(study):
    opening = compose(examples.results(study["outcomes"][0])).chapters[0]
    formula = next(block for block in opening.blocks() if isinstance(block, Table))
    assert cells(formula)[:2] == [["Intercept", "−1.25"], ["age", "0.1234567"]]


def test_a_centre_of_three_patients_is_shown_as_such(study):
    table = blocks(study, Table)["tables/2-late-binary-centres.csv"]
    assert cells(table)[-1] == ["(small group 1)", "<5", "<5", "Not estimable: too few patients"]


def test_no_value_is_promised_for_a_new_centre_without_its_interval(study):
    outcome = copy.deepcopy(study["outcomes"][1])
    for pooled in outcome["assessment"]["performance"][0]["centres"]["pooled"].values():
        pooled["new_centre"].update(lower=None, upper=None)
    table = blocks(examples.results(outcome), Table)["tables/1-late-binary-centres.csv"]
    assert set(cells(table)[1]) == {"A new centre or period", "", "–"}


def test_an_outcome_of_which_nothing_can_be_estimated_still_has_a_report():
    results = examples.results(examples.outcome("time", horizons=[50.0]))
    page = render("report.html", document=compose(results))
    assert "could not be estimated: not followed to the horizon" in page
    assert "Use the" not in page


def test_case_mix_pairs_levels_by_label(study):
    outcome = made_elsewhere(study["outcomes"][1])
    development = copy.deepcopy(outcome["cohort"])
    levels = development["characteristics"][2]["levels"]
    levels[:] = [{"label": "nose", "cells": [{"count": 7, "share": 0.5}]}]
    results = examples.results(outcome | {"development_cohort": development}, purpose="validation")
    rows = {line[0]: line[1:] for line in cells(blocks(results, Table)["tables/1-late-binary-case-mix.csv"])}
    assert (rows["nose"], rows["larynx"]) == (["7 (50.0%)", "182 (30.3%)"], ["–", "200 (33.3%)"])


def test_methods_say_what_ran_and_what_was_capped_or_dropped(study):
    text = methods(examples.results(study["outcomes"][1]))
    for fact in ["7 random settings", "3 inner folds", "exceeded 0.75", "removed Trees", "dropped: Kernel"]:
        assert fact in text
    assert "at most 2,000 rows" in text
    assert "StackNet" not in text
    assert "censor" not in text


def test_methods_say_once_what_all_outcomes_share(study):
    text = methods(study)
    assert text.count("leaving out each of the 4 values") == 1
    assert "For 'late time': The stack was built" in text


@pytest.mark.parametrize("purpose", ["validation", "update", "evaluation"])
def test_a_model_made_elsewhere_is_not_said_to_have_been_built(study, purpose):
    text = methods(examples.results(*map(made_elsewhere, study["outcomes"]), purpose=purpose))
    assert not any(word in text for word in ["tuned", "tuning", "Riley", "the stack"])


def test_tripod_items_point_only_to_sections_that_exist(study):
    titles = {section.title for chapter in compose(study).chapters for section in chapter.sections}
    assert {title for item in tripod_items() for title in item["sections"].split(";") if title} <= titles
    assert {int(item["item"].rstrip("abcdefg")) for item in tripod_items()} == set(range(1, 28))

    outcome = copy.deepcopy(study["outcomes"][1])
    outcome["assessment"]["performance"][0]["centres"] = None
    items = {
        line[0]: line[2:]
        for line in cells(blocks(examples.results(outcome), Table)["tables/study-tripod-ai.csv"])
    }
    assert items["23b"] == ["", "All of it, if it applies."]


def test_thousands_of_columns_and_hundreds_of_levels_make_a_short_page_and_whole_tables(study):
    outcome = copy.deepcopy(study["outcomes"][0])
    names = [f"gene {k}" for k in range(5000)]
    details, found = outcome["stack"]["details"], outcome["assessment"]
    outcome.update(candidate_predictors=names, left_out=dict.fromkeys(names, "why"), warnings=names)
    details["votes"] = [details["votes"][0] | {"column": name} for name in names]
    found["importance"] = [found["importance"][0] | {"column": name} for name in names]
    for breakdown in (found["performance"][0]["centres"], *found["performance"][0]["subgroups"]):
        breakdown["groups"] = [breakdown["groups"][0] | {"label": name} for name in names[:500]]
    results = examples.results(outcome)
    assert len(render("report.html", document=compose(results))) < 500_000
    assert len(blocks(results, Table)["tables/1-late-score-votes.csv"].rows) == 5000

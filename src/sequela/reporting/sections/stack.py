"""The model that was fitted on all rows: what each recipe chose, and the formulas of the simple models."""

from typing import cast

from sequela.recipes.details import AutoDetails, PrunedStackDetails, StackNetDetails
from sequela.reporting.document import Blocks, Folded, Paragraph, Table, row
from sequela.reporting.facts import StackFacts
from sequela.reporting.sections.formula import formula_blocks
from sequela.reporting.sections.recipes import auto_blocks, pruned_stack_blocks, stacknet_blocks
from sequela.reporting.sections.verdict import MODEL_NAMES
from sequela.reporting.view import View


def stack(view: View) -> Blocks:
    if not (facts := view.outcome.get("stack")):
        return
    files = view.results["model_files"]
    yield Paragraph(
        f"The saved stack{_file(files, 'prediction')} is the recipe '{facts['recipe']}' run once more, on "
        "all rows. The sections above test the recipe, since this one fit has no patients left to be "
        "tested on."
    )
    yield from _recipe_blocks(facts)
    if facts["dropped"]:
        rows = [row(title, reason) for title, reason in facts["dropped"].items()]
        yield Table(
            "dropped", "Candidates that failed and were dropped", ["Candidate", "Why"], rows, layout="words"
        )
    for model, formula in facts["formulas"].items():
        if model != view.assessment["verdict"]["use"]:
            name = MODEL_NAMES.get(model, f"the {model} model")
            yield Folded(
                f"The formula of {name}{_file(files, model)}", list(formula_blocks(formula, model, name))
            )


def _recipe_blocks(facts: StackFacts) -> Blocks:
    match facts["recipe"]:
        case "auto":
            return auto_blocks(cast(AutoDetails, facts["details"]))
        case "stacknet":
            return stacknet_blocks(cast(StackNetDetails, facts["details"]))
        case "pruned-stack":
            return pruned_stack_blocks(cast(PrunedStackDetails, facts["details"]))


def _file(files: dict[str, str], model: str) -> str:
    return f" ({files[model]})" if model in files else ""

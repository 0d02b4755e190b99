"""A regression written out, so that a reader can compute it by hand."""

from sequela.core.text import capitalised
from sequela.recipes.details import Formula
from sequela.reporting.document import Blocks, Cell, Items, Table, row

MOST_TERMS = 300


def formula_blocks(formula: Formula, name: str, model: str) -> Blocks:
    """`name` starts the tables' file names, and `model` is what their captions call it."""
    rows = [row("Intercept", *map(_coefficient, formula["intercepts"]))]
    rows += [row(term["term"], *map(_coefficient, term["coefficients"])) for term in formula["terms"]]
    sums = [f"Coefficient in the {one} sum" for one in formula["sums"]]
    header = ["Term", *(sums if len(sums) > 1 else ["Coefficient"])]
    yield Table(f"{name}-formula", f"Coefficients of {model}", header, rows, most_rows=MOST_TERMS)
    add = "Multiply each term by its coefficient, and add the products to the intercept to get the sum."
    yield Items([add, *formula["result"]])
    if baseline := formula["baseline"]:
        rows = [row(*map(_coefficient, line.values())) for line in baseline]
        header = [*map(capitalised, baseline[0])]
        yield Table(f"{name}-baseline", f"The baseline table of {model}", header, rows, most_rows=MOST_TERMS)
    if steps := formula["preparation"]:
        caption, rows = "First prepare the inputs", [row(step) for step in steps]
        yield Table(f"{name}-inputs", caption, ["Step"], rows, layout="words", most_rows=MOST_TERMS)


def _coefficient(value: float) -> Cell:
    """Seven figures keep the sum right even where a calendar year cancels against the intercept."""
    return Cell(f"{value:z.7g}".replace("-", "−"), numbers=(value,))

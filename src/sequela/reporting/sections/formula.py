"""A regression written out, so that a reader can compute it by hand."""

from sequela.recipes.details import Formula
from sequela.reporting.document import Blocks, Cell, Paragraph, Table, row
from sequela.reporting.text import capitalised

MOST_TERMS = 300


def formula_blocks(formula: Formula, name: str, model: str) -> Blocks:
    """`name` starts the tables' file names, and `model` is what their captions call it."""
    rows = [row("Intercept", *map(_coefficient, formula["intercepts"]))]
    rows += [row(term["term"], *map(_coefficient, term["coefficients"])) for term in formula["terms"]]
    header = ["Term", *(["Coefficient"] if len(formula["sums"]) == 1 else map(capitalised, formula["sums"]))]
    yield Table(f"{name}-formula", f"Coefficients of {model}", header, rows, most_rows=MOST_TERMS)
    add = "Multiply each term by its coefficient, and add the products to the intercept."
    yield Paragraph(" ".join([add, *formula["result"]]))
    if baseline := formula["baseline"]:
        rows = [row(*map(_coefficient, line.values())) for line in baseline]
        yield Table(f"{name}-baseline", f"Baseline of {model}", [*map(capitalised, baseline[0])], rows)
    if steps := formula["preparation"]:
        caption, rows = "First prepare the inputs", [row(step) for step in steps]
        yield Table(f"{name}-inputs", caption, ["Step"], rows, layout="words", most_rows=MOST_TERMS)


def _coefficient(value: float) -> Cell:
    """Seven figures keep the sum right even where a calendar year cancels against the intercept."""
    return Cell(f"{value:z.7g}".replace("-", "−"), numbers=(value,))

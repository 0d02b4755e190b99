"""One outcome's facts, with the words and choices that all its sections share."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sequela.core.text import counted, listed
from sequela.reporting.document import Block, Blocks, Figure, Folded, Table, unfolded
from sequela.reporting.facts import OutcomeResults, Results
from sequela.reporting.numbers import Rounding, exact
from sequela.validation.facts import Assessment, Measure, Measures, Performance

MOST_HORIZONS_DRAWN = 4
_SUBJECTS = {"development": "the stack", "validation": "the model", "update": "the recalibrated model"}


@dataclass(frozen=True)
class View:
    results: Results
    outcome: OutcomeResults

    @property
    def assessment(self) -> Assessment:
        return self.outcome["assessment"]

    @property
    def heading(self) -> str:
        """A status column is often just called "event", so its label has to say what is predicted."""
        name = self.outcome["name"]
        return f"{name}: {self.outcome['event']}" if self.outcome["kind"] == "time" else name

    @property
    def is_risk(self) -> bool:
        return self.outcome["kind"] != "score"

    @property
    def is_development(self) -> bool:
        return self.results["purpose"] == "development"

    @property
    def subject(self) -> str:
        """What sentences call the model under test."""
        return _SUBJECTS.get(self.results["purpose"], f"'{self.title('prediction')}'")

    @property
    def quantity(self) -> str:
        return "risk" if self.is_risk else "score"

    @property
    def rounding(self) -> Rounding:
        return "percent" if self.is_risk else "significant"

    @property
    def notes(self) -> list[str]:
        """Every cap and adjustment, in fitting and in measuring."""
        stack = self.outcome.get("stack")
        return list(dict.fromkeys([*(stack["notes"] if stack else []), *self.assessment["notes"]]))

    @property
    def main(self) -> Performance:
        """The last horizon at which performance could be estimated, or else the last of all."""
        performance = self.assessment["performance"]
        return next((at for at in reversed(performance) if at["status"] == "estimated"), performance[-1])

    @property
    def measures(self) -> Measures:
        """Those of the model under test, at the main horizon."""
        return self.main["models"]["prediction"]["measures"] if self.main["models"] else {}

    @property
    def only_ranks(self) -> bool:
        return bool(self.main["models"]) and self.main["models"]["prediction"]["ranking_only"]

    @property
    def ranked_within(self) -> str | None:
        """The column within whose values alone patients are ranked against each other, if there is one."""
        centres = self.main["centres"]
        return centres["column"] if centres and self.outcome["design"]["method"] != "by with test" else None

    @property
    def lead_measure(self) -> Measure:
        """The one number that says most about how well patients are told apart."""
        return "auc" if self.is_risk else "correlation" if self.only_ranks else "r2"

    def title(self, model: str) -> str:
        return self.assessment["titles"].get(model, model)

    def duration(self, horizon: float) -> str:
        unit = self.outcome["time_unit"] or ""
        return f"{exact(horizon)} {unit.removesuffix('s') if horizon == 1 else unit}".strip()

    def by(self, horizon: float | None) -> str:
        """Such as " by 5 years"; nothing for an outcome without horizons."""
        return "" if horizon is None else f" by {self.duration(horizon)}"

    @property
    def by_last(self) -> str:
        return self.by(self.assessment["performance"][-1]["horizon"])

    def threshold(self, value: float) -> str:
        return f"{exact(100 * value)}%" if self.is_risk else exact(value)

    @property
    def target(self) -> str:
        """What is predicted."""
        if not self.is_risk:
            return f"the score '{self.outcome['name']}'"
        if self.outcome["kind"] == "binary":
            return f"the chance that '{self.outcome['name']}' is '{self.outcome['event']}'"
        *earlier, last = self.outcome["horizons"]
        target = (
            f"the risk of '{self.outcome['event']}' by {listed([*map(exact, earlier), self.duration(last)])}"
        )
        if landmark := self.outcome["landmark"]:
            target += f" after a landmark at {self.duration(landmark)}, in those still at risk then"
        if competing := [f"'{label}'" for label in self.outcome["competing"]]:
            target += f", with {listed(competing)} competing"
        return target

    @property
    def design(self) -> str:
        """How patients were held out, to follow "by"."""
        design = self.outcome["design"]
        repeats = f", repeated {counted(design['repeats'], 'time')}" if design["repeats"] > 1 else ""
        match design["method"]:
            case "folds":
                return f"{design['folds']}-fold cross-validation{repeats}"
            case "test share":
                return f"holding out a random {design['test_share']:.0%} of the patients"
            case "by":
                return f"leaving out each of the {design['folds']} values of '{design['by']}' in turn"
            case "by with test":
                return (
                    f"holding out the patients whose '{design['by']}' is {listed(design['test'], word='or')}"
                )
            case _:
                return "applying the predictions unchanged to this cohort"

    def at_each_horizon(self, section: Callable[["View", Performance], Blocks]) -> Blocks:
        """A section at the main horizon, then folded at each of the others that could be estimated."""
        estimated = [at for at in self.assessment["performance"] if at["status"] == "estimated"]
        for at in estimated[-1:] + estimated[:-1]:
            blocks = [self._dated(block, at["horizon"]) for block in section(self, at)]
            if at is self.main:
                yield from blocks
                continue
            kinds = (Table, Figure) if len(estimated) <= MOST_HORIZONS_DRAWN else (Table,)
            if shown := [block for block in unfolded(blocks) if isinstance(block, kinds)]:
                yield Folded(f"The same{self.by(at['horizon'])}", list(shown))

    def _dated(self, block: Block, horizon: float | None) -> Block:
        if isinstance(block, Folded):
            return replace(block, blocks=[self._dated(inner, horizon) for inner in block.blocks])
        if horizon is None or not isinstance(block, Table | Figure):
            return block
        return replace(
            block, name=f"{block.name}-by-{exact(horizon)}", caption=f"{block.caption},{self.by(horizon)}"
        )


def views(results: Results) -> list[View]:
    return [View(results, outcome) for outcome in results["outcomes"]]

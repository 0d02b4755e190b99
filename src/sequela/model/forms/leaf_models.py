"""A tree with a linear model in each leaf."""

from dataclasses import dataclass

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats
from sequela.model.forms.decision_tree import DecisionTree
from sequela.model.forms.form import Form, require


@stored
@dataclass(frozen=True, eq=False)
class LeafModels(Form):
    tree: DecisionTree
    """Its values are a coefficient for each output of `inputs`, then the intercept."""
    inputs: Form

    def __call__(self, x: Floats) -> Floats:
        models = self.tree(x)
        return np.einsum("ij,ij->i", models[:, :-1], self.inputs(x))[:, None] + models[:, -1:]

    def width(self, inputs: int) -> int:
        require(self.tree.width(inputs) == self.inputs.width(inputs) + 1, "the leaves' models")
        return 1

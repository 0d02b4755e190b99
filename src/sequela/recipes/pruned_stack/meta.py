"""From the classifiers' probabilities, which upsampling has inflated, to risks at the true event rate."""

import numpy as np

from sequela.data.sample import Sample
from sequela.fitting.logistic import fit_logistic
from sequela.model.forms.form import Form, Join, Member, chain
from sequela.model.forms.linear import Linear, Link, line
from sequela.recipes.recipe import Comparator
from sequela.stacking.tuning import Tuned

# Enough to settle collinear classifiers, and negligible beside any real amount of data.
TINY_RIDGE = 0.01


def meta_classifier(classifiers: list[Tuned], sample: Sample) -> Linear:
    """The logit as a line in the classifiers' out-of-fold probabilities, one row per patient and repeat."""
    return _logistic_line(np.concatenate([one.held_out for one in classifiers], axis=2), sample)


def stacked(classifiers: list[Tuned], meta: Linear) -> Form:
    return chain(Join(tuple(Member(one.title, one.form) for one in classifiers)), meta, Link("logistic"))


def alone(classifier: Tuned, sample: Sample) -> Comparator:
    """One classifier, recalibrated without changing its order of patients. It still says "yes" from 0.5."""
    # Trees give probabilities of exactly 0 and 1, whose logits would outweigh every other row.
    to_logit = chain(line(np.array([0.98]), 0.01), Link("logit"))
    logits = np.stack([to_logit(repeat) for repeat in classifier.held_out])
    calibration = _logistic_line(logits, sample)
    if calibration.coefficients[0, 0] < 0.01:
        calibration = line(np.array([0.01]), _logistic_line(logits[..., :0], sample).intercepts[0])
    to_risk = chain(to_logit, calibration, Link("logistic"))
    return Comparator(
        classifier.title, chain(classifier.form, to_risk), float(to_risk(np.array([[0.5]]))[0, 0])
    )


def _logistic_line(inputs: np.ndarray, sample: Sample) -> Linear:
    repeats = len(inputs)
    y, mass = np.tile(sample.y, repeats), np.tile(sample.mass / repeats, repeats)
    beta, _ = fit_logistic(np.concatenate(inputs), y, mass, TINY_RIDGE)
    return line(beta[1:], beta[0])

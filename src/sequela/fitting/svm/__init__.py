"""The support vector machine with a radial kernel, with the defaults of R's kernlab."""

from sequela.fitting.svm.learner import RadialSVM

__all__ = ["RadialSVM"]

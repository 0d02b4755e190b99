"""Multivariate adaptive regression splines (Friedman 1991), with the defaults of R's earth."""

from sequela.fitting.mars.learner import MARS

__all__ = ["MARS"]

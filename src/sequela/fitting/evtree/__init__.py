"""Evolutionary trees (Grubinger, Zeileis and Pfeiffer 2014), with the defaults of R's evtree."""

from sequela.fitting.evtree.learner import EVTree

__all__ = ["EVTree"]

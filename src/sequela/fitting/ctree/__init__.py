"""Conditional inference trees (Hothorn, Hornik and Zeileis 2006), with the defaults of R's partykit."""

from sequela.fitting.ctree.learner import CTree

__all__ = ["CTree"]

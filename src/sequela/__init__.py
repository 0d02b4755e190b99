"""Stacked prediction of cancer survivors' late outcomes, with an honest validation."""

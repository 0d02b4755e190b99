"""Tuning candidates on shared folds, then pruning, layering and blending them."""

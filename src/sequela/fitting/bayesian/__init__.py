"""Regressions that learn how much to shrink each predictor, so that they have no setting to tune."""

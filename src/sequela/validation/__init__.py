"""Outer resampling, measures with intervals, sample size and stability."""

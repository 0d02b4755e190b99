"""Recipes: functions from training rows to a model."""

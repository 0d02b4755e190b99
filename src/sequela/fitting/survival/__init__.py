"""Learners for time to event. Each predicts the cumulative incidence by every horizon."""

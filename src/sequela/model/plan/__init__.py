"""Quicker ways to a form's own numbers, which pay for their setting up when it predicts many times."""

from sequela.model.plan.steps import Plan, plan_of

__all__ = ["Plan", "plan_of"]

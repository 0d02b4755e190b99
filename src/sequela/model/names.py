"""Where a results folder keeps its model."""

MODEL_NAME = "model.sequela"
PRIVATE = "private"

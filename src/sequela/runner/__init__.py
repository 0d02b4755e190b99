"""Workers, progress and checkpoints."""

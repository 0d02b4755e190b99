"""The study file and the commands that act on it."""

"""The default recipe: a small fixed portfolio, blended."""

"""The one threshold behind everything that is kept out of shareable files."""

FEWEST_SHOWN = 5
"""A label, a value or a count that fewer patients share could point to one of them."""

"""Where a cohort is so large that less work loses nothing."""

from sequela.data.sample import Sample

MANY_ROWS = 50_000
MANY_OF_THE_RARER_CLASS = 5000
# In a wider table, interactions are left to the trees: the smooth models' cost grows with its square.
MOST_INTERACTING_COLUMNS = 300


def is_large(sample: Sample, share: float = 1.0) -> bool:
    """Of this share of the rows. However many there are, a risk is learned from its events."""
    events = sample.y.sum()
    has_enough = not sample.outcome.is_risk or (
        share * min(events, len(sample) - events) >= MANY_OF_THE_RARER_CLASS
    )
    return bool(has_enough and share * len(sample) >= MANY_ROWS)


def inner_folds(sample: Sample, effort: str, share: float = 1.0) -> int:
    """Three folds are half the work of five."""
    usual, fewer = (10, 5) if effort == "thorough" else (5, 3)
    return fewer if is_large(sample, share) else usual

"""From a file to coded rows: reading, the column dictionary, outcomes and folds."""

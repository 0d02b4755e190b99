"""One binned tree kernel, and the forests and boosting that are grown with it."""

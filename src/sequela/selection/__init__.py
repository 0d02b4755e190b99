"""Nine ways to choose predictors, and the two-tier vote among them."""

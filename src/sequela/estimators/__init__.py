"""The recipes and learners as scikit-learn estimators."""

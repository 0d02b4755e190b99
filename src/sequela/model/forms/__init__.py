"""The few shapes that a fitted model takes. They are all the code a saved model needs."""

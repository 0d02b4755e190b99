"""Vector figures, drawn from plain numbers and labels."""

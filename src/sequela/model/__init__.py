"""What a fit leaves behind: forms that predict and explain, and the model file."""

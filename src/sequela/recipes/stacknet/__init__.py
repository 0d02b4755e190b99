"""Two-tier selection and the self-building StackNet of Markus et al. (2022)."""

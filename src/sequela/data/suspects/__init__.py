"""Columns and values that are probably not what they seem."""

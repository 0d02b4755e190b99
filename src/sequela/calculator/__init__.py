"""A model as a calculator page and a JSON API, on this computer."""

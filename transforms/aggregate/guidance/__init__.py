"""Findings about the labels, the settings and the model, each with what to do about it."""

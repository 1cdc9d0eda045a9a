"""Ranking the models that answered the same documents, from the stored tables."""

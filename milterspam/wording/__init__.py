"""Clues and verdicts in plain words, for `explain` and the console alike."""

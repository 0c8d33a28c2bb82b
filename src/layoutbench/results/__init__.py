"""Saved runs, read and compared without asv."""

"""Applying a plan to a user's table without loss."""

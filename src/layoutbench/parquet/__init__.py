"""Footers, pages, and the one answer to which row groups a filter can skip."""

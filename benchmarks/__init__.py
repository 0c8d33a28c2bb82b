"""The asv suites: one file a question. docs/extending.md says how to add one."""

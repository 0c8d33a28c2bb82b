"""Where files are, on disk or on S3, and how they are published whole."""

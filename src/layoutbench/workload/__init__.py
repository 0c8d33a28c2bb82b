"""Users' SQL: reading it, grouping it into kinds, and finding what each query reads."""

"""Plans, and applying one to a user's table without loss."""

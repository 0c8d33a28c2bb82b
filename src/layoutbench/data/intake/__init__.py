"""Reading the tables that users bring. `listing` imports only the standard library."""

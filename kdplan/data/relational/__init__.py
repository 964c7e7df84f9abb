"""Related tables: their readers, and the database that they make."""

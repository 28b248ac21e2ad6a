"""The store: one SQLite file or PostgreSQL database, for any number of sites."""

"""Sessions as files: our own JSON, which loses nothing, and ATIF, which other tools read."""

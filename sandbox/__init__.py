"""The container, its shell and the copy of the project."""

"""History in, one chosen reply out."""

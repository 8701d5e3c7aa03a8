"""A Hugging Face model run in this process. Needs the `local` extra."""

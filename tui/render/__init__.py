"""Pure functions from a session view to Rich text. They import no Textual."""

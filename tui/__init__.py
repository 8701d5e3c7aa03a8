"""The Textual app, and the Rich renderables that it shares with printed output."""

"""The copy of the project and the agent's changes to it. Nothing here needs Docker."""

"""Events, settings, models, selection, risk and the agent loop."""

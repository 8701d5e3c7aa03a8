"""Sample several actions at each step, verify them, and run only the best."""

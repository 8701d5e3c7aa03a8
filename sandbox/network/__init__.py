"""The network, for one command at a time. The container itself never gets an interface."""

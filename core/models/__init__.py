"""Model back ends, all behind `protocol.Model`."""

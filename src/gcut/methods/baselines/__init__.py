"""The classic methods that the cuts are compared with."""

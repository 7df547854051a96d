"""Loading, choosing and running the networks that predict boundaries and objects."""

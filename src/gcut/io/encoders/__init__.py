"""From a result to a file. `io/outputs.py` lists these, and checks that a result suits them."""

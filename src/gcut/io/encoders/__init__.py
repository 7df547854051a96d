"""From a result to a file: its bytes or, for labels, a stream of blocks.

The command lists these for `--help`, so each imports its codec and kernels only when it runs.
"""

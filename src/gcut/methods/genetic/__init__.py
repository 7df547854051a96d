"""The published genetic cuts: Yang's, and Amelio and Pizzuti's GeNCut."""

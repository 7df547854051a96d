"""HTML pages that work offline: the report of a result or a series, and the index of a batch."""

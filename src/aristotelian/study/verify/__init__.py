"""Compare a rerun with the committed scores or results."""

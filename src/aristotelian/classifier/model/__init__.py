"""A fitted model: its parts, how they are fitted, and the files that hold them."""

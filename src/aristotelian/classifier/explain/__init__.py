"""Show the examples behind one prediction."""

"""Find, hash and import the methods that a comparison names."""

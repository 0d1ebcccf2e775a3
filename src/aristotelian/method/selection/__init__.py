"""Choose among methods by cross-validation that keeps near-duplicates together."""

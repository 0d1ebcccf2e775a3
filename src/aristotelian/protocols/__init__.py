"""Sampling, the layer sweep, selection, and the all-way and episodic evaluations."""

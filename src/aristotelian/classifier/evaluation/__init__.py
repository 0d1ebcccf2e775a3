"""Score a model on labelled images, and report the outcome."""

"""The estimators, and the tensor functions that they share with the protocols."""

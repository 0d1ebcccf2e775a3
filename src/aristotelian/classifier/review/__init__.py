"""Find the labels that a person should check or add, and apply their corrections."""

"""From probabilities to decisions: the classes' priors, a promised recall, and abstaining."""

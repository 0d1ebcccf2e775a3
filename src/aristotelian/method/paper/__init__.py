"""The paper's method: the hierarchical encoder and the concept dictionary."""

"""Beyond the paper: other methods and ablations on the same features and draws, and the alignment of layers."""

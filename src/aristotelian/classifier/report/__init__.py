"""What `fit`, `add` and `relabel` say about the model that they made."""

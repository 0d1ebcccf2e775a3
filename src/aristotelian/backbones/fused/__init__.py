"""The catalogue's networks, rebuilt from layers that fuse their element-wise steps."""

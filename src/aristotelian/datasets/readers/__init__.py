"""One reader for each publisher's format."""

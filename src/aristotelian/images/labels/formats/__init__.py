"""Read the files, other than delimited text, that hold labels."""

"""A classifier from a few labelled images: choosing its method, storing it, explaining it and exporting it."""

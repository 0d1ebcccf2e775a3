"""Linear classifiers with closed-form or convex fits, and their encoders."""

"""The scores that git keeps in `scores/`. `report` redraws results from them, and `verify` checks a rerun."""

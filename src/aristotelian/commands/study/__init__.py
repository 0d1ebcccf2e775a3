"""The commands that plan, run, save and check a study."""

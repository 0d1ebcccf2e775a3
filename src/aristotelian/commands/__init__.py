"""What each `aristotelian` command does."""

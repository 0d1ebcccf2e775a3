"""Sampling plans: which images a study embeds, and what each is used for."""

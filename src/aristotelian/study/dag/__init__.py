"""The files of a study, their keys, and what each is made from."""

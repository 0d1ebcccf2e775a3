"""A study's scores as git keeps them, from which its results can be redrawn and against which a rerun is checked."""

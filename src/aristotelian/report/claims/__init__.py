"""The paper's claims, each with a rule that tests it on a study's scores."""

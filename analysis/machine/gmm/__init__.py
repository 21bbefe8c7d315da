"""Minematsu, Yamauchi and Hirose's estimator: the ages of the most similar voices."""

"""Huckvale and Webb's estimator: openSMILE features and support vector regression."""

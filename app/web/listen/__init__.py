"""What listeners reach: their page, its API and its audio."""

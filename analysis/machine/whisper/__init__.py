"""The recommended model: a regression on what the first blocks of Whisper's encoder hear.

weights -> network -> features -> ridge -> posterior, joined in `estimator`.
"""

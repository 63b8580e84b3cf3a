"""The planes of the twin SVMs."""

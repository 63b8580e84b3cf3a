"""Fitted models on disk, as a zip of JSON and .npy files. Loading unpickles nothing and runs no code."""

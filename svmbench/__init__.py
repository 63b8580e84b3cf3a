"""Reproduce four SVM papers, and put your own data and methods through the same protocol."""

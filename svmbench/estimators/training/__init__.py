"""How each family of methods is trained, and the machines that result. No file here knows scikit-learn."""

"""Users' files, as rows and labels."""

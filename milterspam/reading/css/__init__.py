"""As much of CSS as decides whether text can be seen. Nothing is fetched."""

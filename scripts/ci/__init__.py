"""What CI and the release script share."""

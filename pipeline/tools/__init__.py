"""What the commands other than `run` work out. Nothing here prints."""

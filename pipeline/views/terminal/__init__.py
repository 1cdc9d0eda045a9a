"""What each command prints to the terminal."""

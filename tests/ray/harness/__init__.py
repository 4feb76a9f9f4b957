"""What the tests share. Ray's workers and the tests' child processes import it too."""

"""What the tests of object stores share."""

"""The session protocol, and the threads that it runs on."""

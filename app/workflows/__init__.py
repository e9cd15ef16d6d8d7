"""What the window and the command line do, with no Qt in it."""

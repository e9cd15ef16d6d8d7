"""Stand-ins for instruments, at the level of their bytes or their vendor library."""

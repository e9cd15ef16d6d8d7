"""What every layer shares: settings, units, progress, users' errors and background work."""

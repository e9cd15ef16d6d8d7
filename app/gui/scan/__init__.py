"""The side bar that sets up a scan, and the views that show it."""

"""A full-screen window for patterns, in its own process so that nothing else can delay one.

Drivers use `client`, which never loads Qt. `server` and `window` run in the child.
"""

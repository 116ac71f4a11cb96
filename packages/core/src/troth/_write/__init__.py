"""The one write path: authorize, screen, extract, tombstones, judge, commit."""

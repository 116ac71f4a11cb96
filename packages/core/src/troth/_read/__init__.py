"""The one read path: authorize, candidates, visibility, fuse, rank."""

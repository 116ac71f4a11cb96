"""Readers for catalogues, feeds and detection rules."""

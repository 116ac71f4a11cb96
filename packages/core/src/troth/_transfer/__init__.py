"""Memories in bulk: ingest, export, backup and copies between ledgers."""

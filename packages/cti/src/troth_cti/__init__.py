"""Threat-intelligence memory. Enable it with `plugins = ["cti"]`."""

from troth_cti._export import export_stix
from troth_cti._ocsf import to_ocsf
from troth_cti._pull import pull
from troth_cti._questions import Coverage, Fact, Moment, Profile, coverage, profile, timeline

__all__ = [
    "Coverage",
    "Fact",
    "Moment",
    "Profile",
    "coverage",
    "export_stix",
    "profile",
    "pull",
    "timeline",
    "to_ocsf",
]

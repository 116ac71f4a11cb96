"""Memory that ages well: decay, spaced review, consolidation and a Markdown vault."""

from typing import TYPE_CHECKING

from troth_lifecycle._records import (
    Advice,
    Consolidation,
    Due,
    Fit,
    Link,
    Merge,
    Strength,
    Suggestion,
    VaultReport,
)

if TYPE_CHECKING:
    from troth_lifecycle._lifecycle import Lifecycle
else:

    def __getattr__(name):
        # Opening a store imports this package, and should not pay for FSRS and YAML.
        if name != "Lifecycle":
            raise AttributeError(f"module 'troth_lifecycle' has no attribute {name!r}")
        from troth_lifecycle._lifecycle import Lifecycle

        return Lifecycle


__all__ = [
    "Advice",
    "Consolidation",
    "Due",
    "Fit",
    "Lifecycle",
    "Link",
    "Merge",
    "Strength",
    "Suggestion",
    "VaultReport",
]

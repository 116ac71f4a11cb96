"""An HTTP API for teams, and a console for people."""

from typing import TYPE_CHECKING

from troth_web._settings import Settings
from troth_web._tokens import Token, Tokens

if TYPE_CHECKING:
    from troth_web._app import create_app
else:

    def __getattr__(name):
        # FastAPI is slow to import, and `troth token` does without it.
        if name != "create_app":
            raise AttributeError(f"module 'troth_web' has no attribute {name!r}")
        from troth_web._app import create_app

        return create_app


__all__ = ["Settings", "Token", "Tokens", "create_app"]

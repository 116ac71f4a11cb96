"""Lists the root distribution's dependencies, from the packages beside this file.

From a clone they are paths, so that no installer looks a sibling up by name on an index.
Release wheels cannot hold paths, and get exact pins instead: set TROTH_RELEASE=1.
"""

import os
import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class Siblings(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        defaults: list[str] = []
        extras: dict[str, list[str]] = {}
        for file in sorted(Path(self.root).glob("packages/*/pyproject.toml")):
            package = tomllib.loads(file.read_text(encoding="utf-8"))
            name, version = package["project"]["name"], package["project"]["version"]
            if os.environ.get("TROTH_RELEASE"):
                requirement = f"{name}=={version}"
            else:
                requirement = f"{name} @ {file.parent.as_uri()}"
            if extra := package.get("tool", {}).get("troth", {}).get("extra"):
                extras[extra] = [requirement]
            else:
                defaults.append(requirement)
        metadata["dependencies"] = defaults
        metadata["optional-dependencies"] = extras | {"all": [r for (r,) in extras.values()]}

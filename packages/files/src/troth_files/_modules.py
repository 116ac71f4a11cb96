"""Finds the file that an import means, from the tree's paths alone."""

import posixpath
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from troth_files._languages import BY_SUFFIX, GO, PYTHON, RUST, language_of

_SCRIPTS = [suffix for suffix, language in BY_SUFFIX.items() if language.name == "javascript"]


class Modules:
    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths

    def find(self, importer: str, module: str) -> str | None:
        """A path or, for Go, a package's folder. None for what lies outside the tree."""
        language, source = language_of(importer), PurePosixPath(importer)
        if language is GO:
            parts = module.split("/")
            tails = ("/".join(parts[start:]) for start in range(1, len(parts)))
            return next((tail for tail in tails if tail in self._go_packages), None)
        candidates = self._python if language is PYTHON else self._rust if language is RUST else self._script
        paths = map(posixpath.normpath, candidates(source, module))
        return next((path for path in paths if path in self._paths), None)

    def _python(self, source: PurePosixPath, module: str) -> Iterator[str]:
        name = module.lstrip(".")
        bases: Iterable[str] = (
            [f"{source.parent}{'/..' * (dots - 1)}"]
            if (dots := len(module) - len(name))
            else [*(f for f in map(str, source.parents) if f not in self._packages), *self._package_homes]
        )
        for base in bases:
            stem = f"{base}/{name.replace('.', '/')}"
            yield from (f"{stem}/__init__.py", f"{stem}.py", f"{stem}.pyi")

    def _script(self, source: PurePosixPath, module: str) -> Iterator[str]:
        if module.startswith("."):
            yield (path := f"{source.parent}/{module}")
            for stem in (path, path.removesuffix(".js"), f"{path}/index"):
                yield from (stem + suffix for suffix in _SCRIPTS)

    def _rust(self, source: PurePosixPath, module: str) -> Iterator[str]:
        parts = module.split(".")
        base = source.parent if source.stem in ("lib", "main", "mod") else source.with_suffix("")
        if parts[0] == "crate":
            tops = (f for f in source.parents for n in ("lib.rs", "main.rs") if str(f / n) in self._paths)
            base = next(tops, source.parent)
        steps = (".." if part == "super" else "." if part in ("crate", "self") else part for part in parts)
        stem = posixpath.normpath(f"{base}/{'/'.join(steps)}")
        yield from (f"{stem}.rs", f"{stem}/mod.rs", f"{stem}/lib.rs", f"{stem}/main.rs")

    @cached_property
    def _packages(self) -> set[str]:
        return {posixpath.dirname(path) for path in self._paths if path.endswith("/__init__.py")}

    @cached_property
    def _package_homes(self) -> list[str]:
        """Folders such as src/, which hold a package and are not one."""
        return sorted({posixpath.dirname(package) or "." for package in self._packages} - self._packages)

    @cached_property
    def _go_packages(self) -> set[str]:
        return {posixpath.dirname(path) for path in self._paths if path.endswith(".go")}

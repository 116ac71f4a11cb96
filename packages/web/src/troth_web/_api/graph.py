"""The graph. Names travel in the query string, since they may hold any character."""

from typing import Annotated

from fastapi import Query

from troth import Edge, Entity, Related
from troth_web._api.inputs import Times, Window
from troth_web._api.routing import Handle, Page, Routes, window

routes = Routes("Graph")


class Named(Times):
    name: str


class Neighborhood(Named, Window):
    hops: int = 1


class Vicinity(Named):
    k: int = 10
    hops: int = 3
    suggest: bool = False


class Ends(Times):
    a: str
    b: str
    hops: int = 4


@routes("GET /entity", "reader")
def entity(memory: Handle, named: Annotated[Named, Query()]) -> Entity:
    """The thing that a name, an alias or an id stands for."""
    return memory.entity(**named.model_dump())


@routes("GET /neighbors", "reader")
def neighbors(memory: Handle, asked: Annotated[Neighborhood, Query()]) -> Page[Edge]:
    """The edges within `hops` of an entity, nearest first. Each cites its memory."""
    return window(memory.neighbors(**asked.model_dump(exclude={"limit", "after"})), asked.limit, asked.after)


@routes("GET /related", "reader")
def related(memory: Handle, asked: Annotated[Vicinity, Query()]) -> list[Related]:
    """The entities most tied to one. With `suggest`, only those that no claim joins to it yet."""
    return memory.related(**asked.model_dump())


@routes("GET /paths", "reader")
def paths(memory: Handle, ends: Annotated[Ends, Query()]) -> list[tuple[Edge, ...]]:
    """Up to 20 of the shortest paths between two entities."""
    return memory.paths(**ends.model_dump())

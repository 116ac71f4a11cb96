"""The speakers that a question names. Their own turns say "I", and their name is in what others said."""

import re
from collections import Counter

from attrs import frozen

from troth._terms import STOP_WORDS, words
from troth._view import View

_TALKATIVE = 20
"""With fewer turns than this, a name is as likely to be found in notes about that person."""
_WORD = re.compile(r"(?:\b[Tt]he (?=user\b))?\b([^\W\d_]+)\b(['’]s\b)?")
_READ = 2000


@frozen
class Named:
    speakers: list[int]
    """Their hashes, in the order in which the question names them."""
    in_own_words: str
    """The question as they would put it."""


def named_speakers(view: View, question: str) -> Named:
    store, turns = view.store, Counter[int]()
    casual = question[1:].islower()
    hashes = {
        word: store.hasher.term(words(word)[0])
        for word, _ in _WORD.findall(question[:_READ])
        if (casual or word[0].isupper() or word == "user") and word.lower() not in STOP_WORDS and words(word)
    }
    for place in view.places if hashes else ():
        speakers = store.turns.ask(view, place, lambda index, scope=place.id: index.shard(scope).speakers)  # type: ignore[misc]
        turns.update({who: speakers[who] for who in hashes.values() if who in speakers})

    def first_person(match: re.Match[str]) -> str:
        return ("my" if match[2] else "I") if turns[hashes.get(match[1], 0)] >= _TALKATIVE else match[0]

    found = [who for who in dict.fromkeys(hashes.values()) if turns[who]]
    return Named(found, _WORD.sub(first_person, question) if found else question)

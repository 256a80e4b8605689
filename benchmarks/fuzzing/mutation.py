"""Damage to a sound sample: by the words of its format, by lines, and by bytes."""

import random
import re

from fuzzing.readers import READERS, Content, archive

_TOKEN = re.compile(r'"[\w. ]*"|\d[\d.]*|\w+|\s+|.', re.DOTALL)
_NUMBERS = ["0", "1", "2", "3", "-1", "0.5", "-0.0", "1e9", "1000000000", "1e99", "1e308", "1e999"]
_NUMBERS += ["1e-320", "nan", "inf", str(2**31), str(2**63), str(2**64), "9" * 400, "9" * 5000]
_ODDITIES = ["", "", "", " ", "\n", *"\0\r\t\x0c\x1a\x85\xa0\u2028\ufeff\ud800é²٣İﬁ𝑥{}%\\"]


def damaged(reader: str, rng: random.Random) -> Content:
    samples = READERS[reader].samples
    text = rng.choice(samples)
    if rng.random() < 0.05:
        return "".join(rng.choices([*READERS[reader].words, *_ODDITIES], k=rng.randrange(12)))
    for _ in range(rng.choice([1, 1, 1, 2, 2, 5])):
        if rng.random() < 0.2:
            text = _lines_moved(text, rng.choice(samples), rng)
        else:
            text = _word_changed(text, READERS[reader].words, rng)
    if rng.random() < 0.9:
        return text
    encoding = rng.choice(["utf-8", "utf-16", "cp1252"])
    data = bytearray(archive(text) if reader == "saved runs" else text.encode(encoding, "replace"))
    at = rng.randrange(len(data) + 1)
    data[at : at + rng.choice([1, 1, 4, len(data)])] = rng.randbytes(rng.choice([0, 1, 1, 4]))
    return bytes(data)


def _word_changed(text: str, words: list[str], rng: random.Random) -> str:
    """Most changes keep to the grammar, and so get past the first checks."""
    tokens = _TOKEN.findall(text) or [""]
    numbers = [k for k, token in enumerate(tokens) if token[:1].isdigit()]
    values = [k for k, token in enumerate(tokens) if token[:1].isalnum() or token[:1] == '"']
    at, form = rng.randrange(len(tokens)), rng.random()
    if form < 0.25 and numbers:
        tokens[rng.choice(numbers)] = rng.choice(_NUMBERS)
    elif form < 0.65 and values:
        tokens[rng.choice(values)] = rng.choice(rng.choice([words, words, tokens]))
    elif form < 0.75:
        tokens[at:at] = tokens[at : at + rng.randint(1, 4)] * rng.choice([1, 2, 30, 300])
    else:
        tokens[at : at + rng.choice([0, 1, 1, 4, 99])] = [
            rng.choice(rng.choice([words, _ODDITIES]))
        ]
    return "".join(tokens)


def _lines_moved(text: str, other: str, rng: random.Random) -> str:
    lines = text.split("\n")
    at = rng.randrange(len(lines))
    lines[at : at + rng.randrange(2)] = [rng.choice(other.split("\n"))] * rng.randrange(3)
    return "\n".join(lines)

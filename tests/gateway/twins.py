"""Two homes that differ only in hidden records must answer a caller with the same bytes."""

import random
import re
import shutil
import tempfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from desk import DeskError
from desk.qql import ast, to_qql
from tests.gateway.requests import Requests
from tests.gateway.rig import Rig
from tests.gateway.worlds import World

_NOW = datetime(2026, 6, 20, tzinfo=UTC)
_PLACE = re.compile(r"\b(row|line) \d+")
_SHARE_BEFORE_WRITES = 0.8


class Leak(AssertionError):
    pass


def compare(seed, count):
    """Sends `count` requests to the twins of one world; tallies how they were answered."""
    chance = random.Random(seed)
    world = World(chance)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        files = folder / "files"
        with Rig(folder / "bare", world.policy) as bare, Rig(folder / "full", world.policy) as full:
            _fill(bare, world, files, with_hidden=False)
            paths = [str(files / file.name) for file in world.files]
            _write_as_neighbour(full)
            if seed % 2:
                # Here the hidden records arrive when indexes and caches are already warm.
                _fill(full, world, files, with_hidden=False)
                warming = Requests(chance, [1], paths)
                for _ in range(8):
                    _answer(full, world, warming.read())
                full.library.remove([files])
            _fill(full, world, files, with_hidden=True)
            hidden_before = _hidden_writes(full, world)
            requests = Requests(chance, _ids(full, chance), paths)
            tally = Counter()
            for number in range(count):
                writes = number > count * _SHARE_BEFORE_WRITES and chance.random() < 0.25
                request = requests.write() if writes else requests.read()
                without, with_hidden = _answer(bare, world, request), _answer(full, world, request)
                if without != with_hidden:
                    raise Leak(f"seed {seed}: {request}\nwithout: {without}\nwith: {with_hidden}")
                tally[without[0]] += 1
            if _hidden_writes(full, world) != hidden_before:
                raise Leak(f"seed {seed}: a write changed a hidden record")
            return tally


def _fill(rig, world, files, with_hidden):
    shutil.rmtree(files, ignore_errors=True)
    for file in world.files:
        if text := file.text(with_hidden):
            rig.add(files / file.name, text, file.collection, file.embedded, **file.given_fields)
    for visible, collection, id, fields in world.written:
        if visible or with_hidden:
            rig.owner().query(to_qql(ast.Upsert(collection, (ast.Record(id, fields),))))


def _write_as_neighbour(rig):
    fields = {"text": "zebra merger", "tenant": "globex"}
    records = tuple(ast.Record(id, fields) for id in range(1, 13, 2))
    rig.gateway.reopen({"role": "neighbour"}).query(to_qql(ast.Upsert("docs", records)))


def _hidden_writes(rig, world):
    owner = rig.owner()
    return sorted(
        repr(row)
        for collection in owner.collections()
        for row in owner.query(
            f"SCROLL FROM {collection} WHERE source = 'qql:{collection}' LIMIT 99"
        ).rows
        if not world.is_visible(collection, row.payload)
    )


def _ids(rig, chance):
    ids = sorted(
        id for (id,) in rig.library.db.execute("SELECT id FROM records WHERE namespace IS NULL")
    )
    return [*chance.sample(ids, min(len(ids), 20)), *range(1, 6)]


def _answer(rig, world, request):
    """The kind of answer, and all of its bytes."""
    method, arguments, narrowing = request
    try:
        access = rig.gateway.reopen(world.claims, now=_NOW, **narrowing)
        result = getattr(access, method)(*arguments)
    except DeskError as error:
        return error.code, error.message
    found = result.rows or result.count if method == "query" else result
    text = _PLACE.sub("place", repr(result)) if world.interleaved else repr(result)
    return "something" if found else "nothing", text

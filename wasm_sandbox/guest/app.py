"""The component's entry point. It is imported once, and the memory it leaves is the guest."""

import gc
import os
import random
import warnings

import wit_world

from . import modules
from .interpreter import Interpreter
from .link import HostError, Reply


def _call(name: str, arguments: str) -> Reply:
    reply = wit_world.call(name, arguments)
    if isinstance(reply, wit_world.Reply_Refusal):
        raise HostError(reply.value)
    return Reply(reply.value, is_json=isinstance(reply, wit_world.Reply_Json))


class WitWorld:
    def prepare(self, seed: int) -> None:
        random.seed = _seed
        random.seed(seed)

    def run(self, code: str, room: int) -> str:
        return _interpreter.run(code, room)


_interpreter = Interpreter(_call, wit_world.emit)
modules.preload()
os.environ.clear()
# On its first call, componentize-py seeds `random` with 2,496 bytes from the host, which costs a
# third of an interpreter's start. It gets a function that does nothing; `prepare` does the seeding.
_seed, random.seed = random.seed, lambda *_, **__: None
warnings.simplefilter("ignore")
# The collector then never touches, and so never copies, the pages that all instances share.
gc.collect()
gc.freeze()

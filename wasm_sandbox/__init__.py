"""Real CPython in WebAssembly, with no way out but the host's own functions."""

from wasm_sandbox.results import Block, Call, Final, Host, HostError, SandboxError, Step
from wasm_sandbox.sandbox import Sandbox

__all__ = ["Block", "Call", "Final", "Host", "HostError", "Sandbox", "SandboxError", "Step"]

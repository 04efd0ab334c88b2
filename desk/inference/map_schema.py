"""A JSON Schema as a grammar to write within, and as a check of what was written."""

import json
from collections.abc import Mapping
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, validators
from jsonschema.exceptions import best_match
from llama_cpp.llama_grammar import SchemaConverter
from referencing import Registry

from desk.inference.map_task import bad_map

LONGEST_SCHEMA = 16_000
# The grammar grows with each of these bounds, and a pattern could stall the check.
_LARGEST_BOUND = 200
_BOUNDS = ("minLength", "maxLength", "minItems", "maxItems")
_PATTERNS = ("pattern", "patternProperties")
_NAMED_SCHEMAS = ("properties", "$defs", "definitions")
_DATA = ("const", "enum", "default", "examples")


class _Converter(SchemaConverter):
    def __init__(self) -> None:
        super().__init__(prop_order={}, allow_fetch=False, dotall=False, raw_pattern=False)  # type: ignore[no-untyped-call]

    def grammar(self, schema: dict[str, Any]) -> str:
        self.visit(self.resolve_refs(schema, "schema"), "")  # type: ignore[no-untyped-call]
        return str(self.format_grammar())  # type: ignore[no-untyped-call]

    def _format_literal(self, literal: str) -> str:
        """The inherited method leaves a backslash unescaped. GBNF's escapes are JSON's."""
        as_written = json.dumps(json.loads(literal), ensure_ascii=False)
        return json.dumps(as_written, ensure_ascii=False)


class Schema:
    def __init__(self, schema: Mapping[str, Any]) -> None:
        if len(json.dumps(schema, default=str)) > LONGEST_SCHEMA:
            raise bad_map(f"The schema is over {LONGEST_SCHEMA:,} characters. Ask for less.")
        try:
            kind = validators.validator_for(schema, Draft202012Validator)
            kind.check_schema(schema)
            self.grammar = _Converter().grammar(_for_grammar(schema))
        except SchemaError as error:
            raise bad_map(f"That is not a JSON Schema: {error.message}.") from error
        except (AssertionError, AttributeError, LookupError, TypeError, RecursionError) as error:
            example = '{"type": "object", "properties": {"city": {"type": "string"}}}'
            raise bad_map(f"Cannot write by that schema ({error}). Try: {example}") from error
        self._validator = kind(schema, registry=Registry())

    def parse(self, text: str) -> Any:
        """Raises ValueError if `text` breaks a rule that the grammar cannot hold, like a range."""
        value = json.loads(text, strict=False)
        if error := best_match(self._validator.iter_errors(value)):
            raise ValueError(error.message)
        return value


def _for_grammar(schema: Any) -> Any:
    """The schema without the bounds that are left to the check."""
    if isinstance(schema, list):
        return [_for_grammar(part) for part in schema]
    if not isinstance(schema, Mapping):
        return schema
    kept = {}
    for key, value in schema.items():
        if key in _PATTERNS:
            raise bad_map(f"A schema cannot have a {key}. Use an enum, or check the results.")
        if key == "$ref" and not value.startswith("#/"):
            raise bad_map("A schema's $ref must point inside it, as in '#/$defs/name'.")
        if key in _NAMED_SCHEMAS:
            kept[key] = {name: _for_grammar(part) for name, part in value.items()}
        elif key not in _BOUNDS or value <= _LARGEST_BOUND:
            kept[key] = value if key in _DATA else _for_grammar(value)
    # A small model skips whatever is optional.
    return {"required": list(kept["properties"])} | kept if "properties" in kept else kept

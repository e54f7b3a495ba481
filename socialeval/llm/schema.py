"""A reply class as the JSON schema that endpoints accept, and as words for those that ignore it."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pydantic import BaseModel

# llama.cpp unrolls a length limit into its grammar and refuses large ones. Validation still applies them.
LONGEST_SENT_LIMIT = 1000
# Strict endpoints refuse what they don't know, and a field may carry notes that are meant for forms.
_PLAIN_KEYWORDS = {
    *("type", "description", "enum", "const", "pattern", "format", "additionalProperties"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems"),
}


@dataclass(frozen=True)
class ReplyFormat:
    response_format: dict[str, Any]
    instruction: str
    fields: tuple[str, ...]


@lru_cache(maxsize=256)
def reply_format(reply: type[BaseModel]) -> ReplyFormat:
    original = reply.model_json_schema()
    schema = _tighten(original, original.get("$defs", {}))
    schema.pop("description", None)  # The class's docstring is written for programmers.
    name = re.sub(r"[^A-Za-z0-9_-]", "_", reply.__name__)[:64]
    text = json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
    return ReplyFormat(
        {"type": "json_schema", "json_schema": {"name": name, "strict": _closed(schema), "schema": schema}},
        f"Answer with one JSON object and nothing else. It must fit this JSON schema:\n{text}",
        tuple(schema["properties"]),
    )


def _tighten(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Require every field and inline references, beside which strict mode allows no description."""
    if "$ref" in node:
        node = {**definitions[node["$ref"].rpartition("/")[2]], **node}
    tight: dict[str, Any] = {}
    for keyword, value in node.items():
        if keyword == "properties":
            tight[keyword] = {name: _tighten(child, definitions) for name, child in value.items()}
        elif keyword in ("anyOf", "oneOf", "prefixItems"):
            tight[keyword.replace("oneOf", "anyOf")] = [_tighten(child, definitions) for child in value]
        elif keyword in ("items", "additionalProperties") and isinstance(value, dict):
            tight[keyword] = _tighten(value, definitions)
        elif keyword == "maxLength" and value > LONGEST_SENT_LIMIT:
            continue
        elif keyword in _PLAIN_KEYWORDS:
            tight[keyword] = value
    if "properties" in tight:
        tight |= {"required": list(tight["properties"]), "additionalProperties": False}
    return tight


def _closed(node: dict[str, Any]) -> bool:
    """Whether strict mode can express the schema: it knows neither open mappings nor tuples."""
    if "prefixItems" in node or (node.get("type") == "object" and "properties" not in node):
        return False
    children = [*node.get("properties", {}).values(), *node.get("anyOf", [])]
    if "items" in node:
        children.append(node["items"])
    return all(_closed(child) for child in children)

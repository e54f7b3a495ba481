from typing import Literal

from pydantic import BaseModel, Field

from socialeval.llm.schema import reply_format


class Verdict(BaseModel):
    title: str = Field("", max_length=5000, json_schema_extra={"model_only": True})
    default: Literal["a", "b"] | None = None


class Sheet(BaseModel):
    """For programmers."""

    first: Verdict = Field(description="The first seat.")


def test_the_schema_is_one_that_strict_endpoints_accept():
    def closed(**properties):
        return {
            "type": "object",
            "properties": properties,
            "required": [*properties],
            "additionalProperties": False,
        }

    choice = {"anyOf": [{"type": "string", "enum": ["a", "b"]}, {"type": "null"}]}
    verdict = {**closed(title={"type": "string"}, default=choice), "description": "The first seat."}
    sent = reply_format(Sheet).response_format["json_schema"]
    assert sent == {"name": "Sheet", "strict": True, "schema": closed(first=verdict)}


def test_an_open_mapping_is_not_called_strict():
    class Scores(BaseModel):
        by_name: list[dict[str, int]]

    assert not reply_format(Scores).response_format["json_schema"]["strict"]

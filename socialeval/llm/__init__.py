"""Typed replies from any OpenAI-compatible chat endpoint.

`client.Client` is the way in. It is not imported here, because loading the openai SDK takes most of
a second and most commands never call a model.
"""

from socialeval.llm.dialect import Dialect
from socialeval.llm.records import Answer, Attempt, Endpoint, Failure, Message, Remedy

__all__ = ["Answer", "Attempt", "Dialect", "Endpoint", "Failure", "Message", "Remedy"]

import asyncio
import json
import socket
from itertools import pairwise
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from socialeval.llm import Endpoint, Failure, Remedy
from socialeval.llm.client import TRIES, Client
from tests.endpoint import Fault, completion

KEY = "sk-test-0123456789abcdef"
PROMPT = [{"role": "system", "content": "You are Ada."}, {"role": "user", "content": "Your move."}]
GOOD = {"action": "speak", "score": 3}


class Move(BaseModel):
    action: Literal["speak", "leave"] = "leave"
    score: int = Field(ge=-5, le=5)


@pytest.fixture
async def connect(endpoint):
    clients = []

    def connect(**options):
        clients.append(Client(Endpoint(**{"base_url": endpoint.url, "model": "m", "key": KEY, **options})))
        return clients[-1]

    yield connect
    for client in clients:
        await client.close()


def ask(client, messages=PROMPT, **options):
    return client.ask(messages, Move, temperature=0.7, **options)


async def test_a_reply_comes_with_a_record_of_what_was_sent(connect, endpoint):
    answer = await ask(connect(parameters={"top_p": 0.9}))
    [request], [attempt] = endpoint.requests, answer.attempts
    assert answer.outcome == Move(**request.sample())
    assert request.key == KEY
    assert request.schema["required"] == ["action", "score"]
    assert request.body["response_format"]["json_schema"]["strict"]
    assert attempt.messages == request.messages
    assert attempt.parameters == {
        "model": "m",
        "temperature": 0.7,
        "top_p": 0.9,
        "response_format": "json_schema",
    }
    assert attempt.input_tokens == len(request.text) // 4


@pytest.mark.parametrize(
    "text",
    [
        "```json\n%s\n```",
        '<think>Maybe {"action": "leave", "score": 0}?</think>\n%s',
        "thoughts without an opening tag {</think>%s",
        "Here {you} are: %s. Anything else?",
    ],
)
async def test_wrapped_replies_are_read(connect, endpoint, text):
    endpoint.script(completion(text % json.dumps(GOOD)))
    answer = await ask(connect())
    assert answer.outcome == Move(**GOOD)
    assert [attempt.input_tokens for attempt in answer.attempts] == [None]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (completion(None), "empty"),
        (completion(None, refusal="I can't."), "refused: I can't."),
        (completion(json.dumps(GOOD), "length"), "cut off"),
        (completion("", "content_filter"), "content filter"),
        ('<think>{"action": "speak", "score": 3}', "no JSON object"),
        ('{"action": "speak", "score": 3} {"action": "speak", "score": 1}', "more than one"),
        ('{"action": "speak", "score": ', "not valid JSON"),
        ({"action": "speak", "score": 6}, "score: Input should be less than or equal to 5"),
        ({"score": 1}, "lacks action"),
    ],
)
async def test_an_unusable_reply_is_asked_again_and_then_fails(connect, endpoint, reply, reason):
    endpoint.reply = lambda request: reply
    answer = await ask(connect())
    assert answer.outcome.remedy is Remedy.FAIL
    assert reason in answer.outcome.reason
    assert len(answer.attempts) == len(endpoint.requests) == TRIES
    assert reason in endpoint.requests[-1].messages[-1]["content"]


async def test_the_caller_can_reject_a_reply(connect, endpoint):
    def accept(move):
        if move.action == "leave":
            raise ValueError("it is too early to leave")

    endpoint.script({"action": "leave", "score": 0}, GOOD)
    answer = await ask(connect(), accept=accept)
    assert answer.outcome == Move(**GOOD)
    assert [attempt.error for attempt in answer.attempts] == ["it is too early to leave", ""]


async def test_a_fussy_endpoint_is_adapted_to_once(connect, endpoint):
    def fussy(request):
        if "temperature" in request.body:
            return Fault(400, "Unsupported value: 'temperature' does not support 0.7 with this model.")
        if "max_tokens" in request.body:
            return Fault(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "response_format" in request.body:
            return Fault(400, "This response_format type is unavailable now")
        if request.messages[0]["role"] == "system":
            return Fault(500, "System role not supported")
        return None

    endpoint.reply = fussy
    client = connect(max_tokens=50)
    answers = await asyncio.gather(*(ask(client) for _ in range(5)))
    assert all(isinstance(answer.outcome, Move) for answer in answers)
    [attempt] = (await ask(client)).attempts
    assert attempt.parameters == {"model": "m", "max_completion_tokens": 50}
    assert len(client.dialect.differences()) == 4


async def test_roles_alternate_and_a_growing_prompt_keeps_its_start(connect, endpoint):
    roles = ["system", "assistant", "user", "user", "assistant", "assistant", "user"]
    messages = [{"role": role, "content": f"line {n}"} for n, role in enumerate(roles)]
    client = connect()
    for length in (3, 4, 7):
        await ask(client, messages[:length])
    sent = [message["role"] for message in endpoint.requests[-1].messages]
    assert sent == ["system", "user", "assistant", "user", "assistant", "user"]
    assert all(later.text.startswith(earlier.text) for earlier, later in pairwise(endpoint.requests))


@pytest.mark.parametrize(
    ("fault", "remedy", "reason"),
    [
        (Fault(429, "Slow down"), Remedy.RETRY, "rate limit"),
        (Fault(503, body="<html>Bad gateway</html>"), Remedy.RETRY, "HTTP 503"),
        (Fault(200, body=f"<html>{KEY}\0"), Remedy.RETRY, "not a chat completion"),
        (Fault(200, body='{"choices": []}'), Remedy.RETRY, "not a chat completion"),
        (Fault(401, f"Incorrect API key provided: {KEY}"), Remedy.PAUSE, "refused the key"),
        (Fault(401, "Incorrect API key provided: sk-te****cdef"), Remedy.PAUSE, "refused the key"),
        (Fault(404, "The model `m` does not exist"), Remedy.PAUSE, "model id"),
        (Fault(429, "Check your plan", code="insufficient_quota"), Remedy.PAUSE, "quota"),
        (Fault(400, "max_tokens exceeds the maximum context length"), Remedy.FAIL, "too long"),
    ],
)
async def test_errors_are_told_apart_and_hold_no_key(connect, endpoint, fault, remedy, reason):
    endpoint.script(fault)
    answer = await ask(connect())
    assert answer.outcome.remedy is remedy
    assert reason in answer.outcome.reason
    assert len(endpoint.requests) == 1
    assert "cdef" not in repr(answer) and "\0" not in answer.outcome.reason


async def test_a_hang_and_a_closed_port_are_retried_later(connect, endpoint):
    endpoint.script(Fault(hang=True))
    assert (await ask(connect(timeout=0.2))).outcome == Failure(Remedy.RETRY, "no reply within 0.2 s")
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        answer = await ask(connect(base_url=f"http://127.0.0.1:{bound.getsockname()[1]}/v1"))
    assert answer.outcome.remedy is Remedy.RETRY
    assert "could not be reached" in answer.outcome.reason


async def test_an_overload_lowers_concurrency_and_retry_after_is_kept(connect, endpoint):
    endpoint.latency = 0.02
    waits = [{"Retry-After": "0.3"}, {"Retry-After": "1", "retry-after-ms": "300"}]
    endpoint.script(*[Fault(429, headers=headers) for headers in waits * 4])
    client = connect(concurrency=8)
    clock = asyncio.get_running_loop().time
    started = clock()
    answers = await asyncio.gather(*(ask(client) for _ in range(8)))
    assert {answer.outcome.retry_after for answer in answers} == {0.3}
    assert client.throttle.limit == 4
    await asyncio.gather(*(ask(client) for _ in range(30)))
    assert clock() - started >= 0.3
    assert client.throttle.limit == 8 >= endpoint.most_in_flight


async def test_a_connection_without_a_key_never_borrows_openais(connect, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_ORG_ID", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"authorization: Bearer {KEY}\nX-Secret: {KEY}")
    await ask(connect(key=""))
    assert endpoint.requests[0].key == "none" and KEY not in repr(endpoint.requests[0].headers)


async def test_text_that_no_database_holds_is_mended(connect, endpoint):
    class Line(BaseModel):
        text: str

    endpoint.script('{"text": "a\\u0000b\\ud83d\n</think>"}')
    answer = await connect().ask(PROMPT, Line, temperature=0)
    assert answer.outcome.text == "a\ufffdb\ufffd\n</think>"

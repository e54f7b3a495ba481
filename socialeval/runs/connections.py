"""From a model's name to the endpoint that answers for it."""

import os
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError

from socialeval.common.errors import UserError
from socialeval.llm.providers import AZURE_RESOURCE, OPENAI_KEY, PROVIDERS
from socialeval.llm.providers import default_url as default_url
from socialeval.llm.records import OPENAI_URL, Endpoint
from socialeval.models.calls import ModelCall
from socialeval.models.connections import Connection
from socialeval.models.runs import Run
from socialeval.models.studies import Study
from socialeval.runs import keys

_OURS_TO_SET = ("model", "messages", "stream", "n", "response_format", "max_tokens", "max_completion_tokens")
_OUR_SECRETS = ("SOCIALEVAL_SECRET_KEY", "DATABASE_URL", "REDIS_URL")
_OWN_SECRET = "That variable holds one of this installation's own secrets."
_NO_ADDRESS = "Give the address that the key is to be sent to."


def model_names() -> list[str]:
    return list(Connection.objects.values_list("name", flat=True))


def has_models() -> bool:
    """Whether any model can be called, by a connection of its own or at the default endpoint."""
    return bool(default_url()) or Connection.objects.exists()


def unpriced_models(study: Study) -> list[str]:
    """Those that the study has called, and whose calls its spending leaves out."""
    unpriced = [each.name for each in Connection.objects.all() if not each.priced]
    return [name for name in unpriced if study.calls.filter(player=name).exists()]


def find_connection(name: str) -> Connection:
    """The connection of this name. One that follows the environment is stored on first use."""
    if connection := Connection.objects.filter(name=name).first():
        return connection
    if not default_url():
        known = ", ".join(model_names()) or "none yet"
        raise UserError(
            f"There is no model named {name!r} (models: {known}). Add it on the Models page or with "
            f"`socialeval model add`, or set {OPENAI_KEY}."
        )
    try:
        Connection(name=name).clean_fields()
    except ValidationError as error:
        raise UserError(f"{name!r} can't be a model's name. {error.messages[0]}") from None
    return Connection.objects.get_or_create(name=name)[0]


def endpoint_of(connection: Connection) -> Endpoint:
    """Raises UserError if this process lacks the key or the address."""
    key_env = connection.key_env if connection.base_url else OPENAI_KEY
    key = os.environ.get(key_env, "").strip()
    if connection.key_pasted:
        key = _pasted_key(connection)
        if not key:
            raise UserError(
                f"The key of {connection} is not on this machine. Paste it again on the Models page."
            )
    elif connection.key_env and not key:
        raise UserError(
            f"The variable {key_env}, which should hold the key of {connection}, is not set. Set it where "
            "socialeval is started, and start it again, or paste the key on the Models page."
        )
    url = connection.base_url or default_url()
    if not url:
        raise UserError(f"{connection} has no address of its own, and {OPENAI_KEY} is not set.")
    if problem := _url_problem(url):
        raise UserError(f"The address of {connection} can't be used. {problem}")
    return Endpoint(
        base_url=url,
        model=connection.model_id,
        key=key,
        parameters=connection.parameters,
        max_tokens=connection.max_tokens,
        timeout=connection.timeout,
        concurrency=connection.concurrency,
    )


def draft_endpoint(draft: Connection, key: str) -> Endpoint:
    """Where a connection that is still being filled in would be sent, and with which key."""
    _complete_address(draft)
    if not draft.base_url:
        raise UserError("Choose a provider, or give the base URL.")
    if problem := _url_problem(draft.base_url):
        raise UserError(problem)
    if key:
        keys.check_key(key)
    elif draft.key_env in _OUR_SECRETS:
        raise UserError(_OWN_SECRET)
    elif draft.key_env and not (key := os.environ.get(draft.key_env, "").strip()):
        raise UserError("The key variable is not set on the server. Paste the key instead.")
    return Endpoint(draft.base_url, "", key or _pasted_key(draft) or _shared_key(draft.base_url))


def save_connection(connection: Connection, key: str = "", *, forget_key: bool = False) -> None:
    """Stores a new or edited connection. Raises ValidationError, by field.

    A pasted `key` takes the place of a key variable, and naming a variable forgets a pasted key.
    """
    _complete_address(connection)
    connection.parameters = connection.parameters or {}
    connection.full_clean()
    stored = Connection.objects.filter(id=connection.id).first()
    if not (stored or key or connection.key_env):
        key = _shared_key(connection.base_url)
    keeps_key = bool(stored and stored.key_pasted and not (key or forget_key or connection.key_env))
    problems = _problems(connection, stored)
    if key and not connection.base_url:
        problems["base_url"] = _NO_ADDRESS
    if stored and keeps_key and stored.base_url != connection.base_url:
        problems["base_url"] = (
            "The stored key is for the old address. Paste a key for this one, or forget it."
        )
    if problems := {field: problem for field, problem in problems.items() if problem}:
        raise ValidationError(problems)
    if key:
        try:
            keys.store_key(_owner(connection), connection.base_url, key)
        except UserError as error:
            raise ValidationError({"key": str(error)}) from None
        connection.key_env = ""
    connection.key_pasted = bool(key) or keeps_key
    connection.dialect, connection.next_batch_at, connection.next_live_at = {}, 0, 0
    connection.save()
    if stored and not (connection.key_pasted and stored.base_url == connection.base_url):
        keys.forget_key(_owner(stored), stored.base_url)


def _complete_address(connection: Connection) -> None:
    provider = PROVIDERS.get(connection.provider)
    url = connection.base_url.strip() or (provider.base_url if provider else "")
    connection.base_url = url.rstrip("/").removesuffix("/chat/completions")


def _owner(connection: Connection) -> str:
    return f"connection {connection.name}"


def _pasted_key(connection: Connection) -> str:
    return keys.read_key(_owner(connection), connection.base_url)


def _shared_key(base_url: str) -> str:
    """The key that was pasted for other models at this address, if they all have the same."""
    found = {_pasted_key(one) for one in Connection.objects.filter(base_url=base_url, key_pasted=True)}
    return found.pop() if len(found) == 1 else ""


def _problems(connection: Connection, stored: Connection | None) -> dict[str, str]:
    problems = {"base_url": _url_problem(connection.base_url) if connection.base_url else ""}
    if connection.key_env in _OUR_SECRETS:
        problems["key_env"] = _OWN_SECRET
    elif connection.key_env and not connection.base_url:
        problems["base_url"] = _NO_ADDRESS
    if not isinstance(connection.parameters, dict):
        problems["parameters"] = 'Give a JSON object, such as {"top_p": 0.9}.'
    elif taken := [name for name in _OURS_TO_SET if name in connection.parameters]:
        problems["parameters"] = f"socialeval sets {', '.join(taken)} itself."
    if (connection.input_price is None) != (connection.output_price is None):
        problems["output_price"] = "Give both prices or neither."
    elif connection.cached_price is not None and connection.input_price is None:
        problems["cached_price"] = "Give the input and output prices too."
    if stored and stored.model_id != connection.model_id and has_answered(stored):
        problems["model"] = (
            f"Results under the name {stored} came from {stored.model_id}. "
            "Add another model under a name of its own, so that the two are not mixed."
        )
    return problems


def delete_connection(connection: Connection) -> None:
    if has_answered(connection):
        raise UserError(f"{connection} has given results, so its record is kept.")
    for run in Run.objects.filter(finished_at=None).select_related("study").defer("skipped"):
        players = [player.label for player in run.study.players.filter(model=connection.name)]
        if {connection.name, *players} & {*run.players, *run.judges}:
            raise UserError(f"Run {run.id} of {run.study} needs {connection}. Finish or cancel it first.")
    connection.delete()
    keys.forget_key(_owner(connection), connection.base_url)


def has_answered(connection: Connection) -> bool:
    return ModelCall.objects.filter(player=connection.name, error="").exists()


def _url_problem(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or " " in url:
        return f"An address looks like {OPENAI_URL}."
    if AZURE_RESOURCE in url:
        return f"Put the name of your Azure resource in place of {AZURE_RESOURCE}."
    if "api-version=" in parts.query:
        return (
            f"For Azure, use https://{parts.hostname}/openai/v1, which needs no api-version, "
            "and give the deployment's name as the model id."
        )
    if parts.username or parts.password or parts.query or parts.fragment:
        return "An address holds no password and no query. The key is given separately."
    return ""

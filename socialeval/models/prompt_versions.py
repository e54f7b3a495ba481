"""A protocol under a named version of its prompts: one of its own, or one that a study has edited."""

import shlex
from collections.abc import Mapping
from typing import TypeVar, cast

from django.db import transaction

from socialeval.common.errors import UserError
from socialeval.models.episodes import Episode
from socialeval.models.prompts import EditedPrompts
from socialeval.models.studies import Study
from socialeval.protocols.editing import edited, templates_of
from socialeval.protocols.importing import Download
from socialeval.protocols.interface import PlayableProtocol, Protocol
from socialeval.protocols.prompts import FIRST_VERSION, ORIGINAL, SECOND_VERSION
from socialeval.protocols.registry import get_playable

# Names that a protocol has or may get, which no study may take.
RESERVED = r"v\d+|original"

P = TypeVar("P", bound=Protocol)


def own_versions(protocol: P) -> dict[str, P]:
    """By name, the default first."""
    versions: list[Protocol] = [protocol, *protocol.other_versions()]
    return {version.prompts_name: cast(P, version) for version in versions}


def original_download(protocol: Protocol) -> Download | None:
    return next((download for download in protocol.downloads if download.templates), None)


def base_versions(study: Study, protocol: P) -> dict[str, P]:
    """Those that an edit can start from: the protocol's own, and the authors' if the study has them."""
    stored = study.edited_prompts.filter(protocol=protocol.name, name=ORIGINAL).first()
    original = protocol.original(stored.templates) if stored else None
    return own_versions(protocol) | ({ORIGINAL: cast(P, original)} if original else {})


def version_names(study: Study, protocol: Protocol) -> list[str]:
    stored = study.edited_prompts.filter(protocol=protocol.name).order_by("name")
    return [*own_versions(protocol), *stored.values_list("name", flat=True)]


def under_prompts(study: Study, protocol: P, name: str) -> P:
    """The protocol under these prompts, or without a name under its default ones."""
    own = own_versions(protocol)
    if not name or name in own:
        return own.get(name, protocol)
    own = base_versions(study, protocol)
    if name in own:
        return own[name]
    if name == ORIGINAL and original_download(protocol):
        raise UserError(not_fetched(study, protocol))
    stored = study.edited_prompts.filter(protocol=protocol.name, name=name).first()
    if stored is None or stored.base not in own:
        known = ", ".join(known for known in version_names(study, protocol) if known != name)
        raise UserError(f"{protocol.title} has no prompts {name!r} in this study. Choose from {known}.")
    return edited(own[stored.base], name, stored.templates)


def not_fetched(study: Study, protocol: Protocol) -> str:
    """What to do about the authors' prompts, where the protocol has some."""
    download = original_download(protocol)
    command = f"socialeval fetch {download.name} --study {shlex.quote(study.name)}" if download else ""
    return command and f"The study lacks {protocol.title}'s original prompts. Fetch them with: {command}"


def protocol_of(episode: Episode) -> PlayableProtocol:
    """The protocol as this episode is played."""
    protocol = get_playable(episode.protocol)
    if version := own_versions(protocol).get(episode.prompts):
        return version
    # An imported episode is never played on, and its prompts may be another study's.
    imported = episode.origin == Episode.Origin.IMPORTED
    return protocol if imported else under_prompts(episode.study, protocol, episode.prompts)


def judges_under(study: Study, protocol: Protocol, name: str) -> Protocol:
    """Like `under_prompts`. Judges have a second version even where a protocol's players have none."""
    return under_prompts(study, protocol, "" if name in (FIRST_VERSION, SECOND_VERSION) else name)


def is_used(study: Study, protocol: str, name: str) -> bool:
    holders = (study.episodes, study.runs, study.recruitments)
    return (
        any(rows.filter(protocol=protocol, prompts=name).exists() for rows in holders)
        or study.raters.filter(prompts_name=name, sheets__episode__protocol=protocol).exists()
    )


@transaction.atomic
def save_prompts(study: Study, base: Protocol, name: str, templates: Mapping[str, str]) -> EditedPrompts:
    """Makes or replaces the study's version of this name. Raises UserError if it has been used."""
    study.lock()
    edited(base, name, templates)
    if is_used(study, base.name, name):
        raise UserError(f"The prompts {name!r} have been used, so they can't change. Choose another name.")
    values = {"base": base.prompts_name, "templates": {**templates_of(base), **templates}}
    return study.edited_prompts.update_or_create(protocol=base.name, name=name, defaults=values)[0]

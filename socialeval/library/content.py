"""A study's scenarios and characters."""

from socialeval.digests import digest
from socialeval.models.content import Content
from socialeval.models.studies import Study
from socialeval.protocols.content import Item, Library
from socialeval.protocols.interface import Protocol


def load_library(study: Study, protocol: Protocol) -> Library:
    """The study's own items, on top of the bundled ones unless it has imported scenarios."""
    stored = list(study.contents.filter(protocol=protocol.name).order_by("id"))
    imported = any(row.kind == "scenario" and row.origin == Content.Origin.IMPORTED for row in stored)
    library = Library() if imported else protocol.bundled_library()
    kinds = {kind.key: kind for kind in protocol.kinds}
    for row in stored:
        library.add(kinds[row.kind].item.model_validate(row.body))
    return library


def store_item(study: Study, protocol: Protocol, item: Item, origin: Content.Origin, source: str) -> bool:
    """Stores the item as the next version of its id. Says whether anything changed."""
    kind = next(kind for kind in protocol.kinds if type(item) is kind.item)
    place = {"protocol": protocol.name, "kind": kind.key, "key": item.id}
    body = item.model_dump(mode="json", exclude_defaults=True)
    digests = list(study.contents.filter(**place).order_by("version").values_list("digest", flat=True))
    # Importing a file again must not undo the edits made since.
    if digest(body) in (digests if origin == Content.Origin.IMPORTED else digests[-1:]):
        return False
    study.contents.create(
        **place, version=len(digests) + 1, digest=digest(body), body=body, origin=origin, source=source
    )
    return True

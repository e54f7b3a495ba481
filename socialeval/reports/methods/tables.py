"""What every section of the methods has: a sentence, and a table whose rows name its columns."""

from socialeval.protocols.sections import Column, Row, Section


def section_of(key: str, title: str, sentence: str, rows: list[Row]) -> Section:
    columns = [Column(name, name.replace("_", " ").capitalize()) for name in (rows[0] if rows else ())]
    return Section(key, title, sentence, columns, rows)

"""A model's tree, as text and as HTML."""

from collections.abc import Iterator
from html import escape

from ._protos import Message

_MOST_LINES = 200
_LIST_WIDTH = 40


def as_text(heading: str, summary: Message) -> str:
    return "\n".join([heading, *(lead + name + "  " + detail for lead, name, detail in _outline(summary))])


def as_html(heading: str, summary: Message) -> str:
    # Notebooks look for TeX in all text but that of pre and code, so users' text goes in there.
    lines = (
        f'{lead}<b>{escape(name)}</b>  <span style="opacity:.7">{escape(detail)}</span>'
        for lead, name, detail in _outline(summary)
    )
    return "<pre>" + "\n".join([f"<b>{escape(heading)}</b>", *lines]) + "</pre>"


def _outline(summary: Message) -> Iterator[tuple[str, str, str]]:
    """Yields each line's branches, name and detail."""
    if not summary.nodes:
        machines = f"{summary.machines:,} machines for {_list(summary.classes, len(summary.classes))}"
        yield "", _printable(summary.training.options.structure), machines
        return
    class_rows = dict(zip(summary.classes, summary.training.class_rows, strict=False))
    pending: list[tuple[int | str, str, str]] = [(0, "", "")]  # a node or a label, its branches, and its children's
    for _ in range(_MOST_LINES):
        if not pending:
            return
        place, lead, indent = pending.pop()
        if isinstance(place, str):
            yield lead, _printable(place), f"{class_rows.get(place, 0):,} rows"
            continue
        node = summary.nodes[place]
        split = " | ".join(_list(side.classes, side.class_count) for side in (node.left, node.right))
        yield lead, split, f"{node.rows:,} rows, {node.support_vectors:,} support vectors"
        for side, branch, stem in (node.right, "└─ ", "   "), (node.left, "├─ ", "│  "):
            pending.append((side.node if side.HasField("node") else side.classes[0], indent + branch, indent + stem))
    if pending:
        yield "", "…", "to_dict() has the whole tree"


def _list(labels: list[str], count: int) -> str:
    text = ", ".join(labels)
    return _printable(text) if len(text) <= _LIST_WIDTH or count == 1 else f"{count:,} classes"


def _printable(text: str) -> str:
    """Writes out the control characters, which a terminal would act on."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)

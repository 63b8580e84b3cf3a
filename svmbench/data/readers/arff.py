"""Weka's ARFF, and KEEL's dialect of it.

No library reads these whole: SciPy's reader lacks strings and sparse rows, liac-arff lacks dates, and neither
takes KEEL's declarations.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from svmbench.data.readers.document import CELL_BYTES, Document, csv_cell
from svmbench.data.readers.text import check_size, fault, quote

# No group is repeated possessively, which Python 3.11.2 gets wrong.
QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# An apostrophe inside a word, as in O'Brien, opens no quote.
CODE = re.compile(rf"(?:(?<![^\s,{{])(?:{QUOTED})|[^%]|(?<=\w)%(?=\w*\s*[,}}]))*")
CELL = re.compile(rf"""\s*+({QUOTED}|(?!['"])[^,]*+)\s*+(?:,|$)""")
PAIR = re.compile(rf"""\s*+(\d{{1,9}})\s++({QUOTED}|(?!['"])[^,]++)\s*+(?:,|$)""")
WORD = re.compile(rf"""\s*+({QUOTED}|[^\s'"]\S*+)""")
ATTRIBUTE = re.compile(rf"({QUOTED}|[^\s{{]+)\s*(.+)")
NUMERIC = re.compile(r"(numeric|real|integer)\s*([\[(].*[\])])?", re.IGNORECASE)
ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
SPECIAL = re.compile(r"""['"%{<#\t]""")  # a row with none of these is CSV as it stands
GAPS = ("?", "<null>")
TARGETS = ("class", "target", "label")


class Attribute(NamedTuple):
    name: str
    kind: str  # numeric, nominal, string or date
    values: tuple[str, ...] = ()


def read_arff(path: Path, content: bytes) -> Document:
    lines = enumerate(content.decode().split("\n"), 1)
    attributes, inputs, outputs, start = _declarations(path, lines)
    sparse_rows = len(re.findall(rb"\n[ \t]*\{", content))
    check_size(
        path, CELL_BYTES * len(attributes) * sparse_rows, ". As LIBSVM text, its rows would stay sparse"
    )
    # A sparse row leaves out zeros, and the first value of a nominal attribute counts as zero.
    zeros = [
        "0" if kind == "numeric" else csv_cell(values[0]) if values else "?" for _, kind, values in attributes
    ]
    rows = [""] * (start - 1) + [",".join(csv_cell(attribute.name) for attribute in attributes)]
    for number, line in lines:
        try:
            rows.append(_row(line.strip(), zeros))
        except ValueError as error:
            raise fault(path, number, str(error)) from None
    columns = range(len(attributes))
    if not outputs:
        free = [at for at in columns if at not in inputs] or list(columns)
        outputs = [at for at in free if attributes[at].name.lower() in TARGETS][-1:] or free[-1:]
    elif not inputs:
        inputs = [at for at in columns if at not in outputs]
    unused = {at: "not in @inputs" for at in columns if inputs and at not in inputs}
    return Document(
        path,
        "\n".join(rows).encode(),
        "KEEL" if inputs else "ARFF",
        {"header": True, "skip": start - 1, "decimal": "."},
        categories={at: attributes[at].values for at in columns if attributes[at].kind != "numeric"},
        numbers={at for at in columns if attributes[at].kind == "numeric"},
        inputs=set(inputs),
        outputs=outputs,
        unused=unused | {at: "dates" for at in columns if attributes[at].kind == "date"},
        markers=GAPS,
        literal={value for attribute in attributes for value in attribute.values},
    )


def _declarations(
    path: Path, lines: Iterator[tuple[int, str]]
) -> tuple[list[Attribute], list[int], list[int], int]:
    """The attributes, the positions of KEEL's inputs and outputs, and the line of @data."""
    attributes: list[Attribute] = []
    listed: dict[str, list[int]] = {"@input": [], "@output": []}
    for number, line in lines:
        keyword, rest = [*_uncommented(line).split(maxsplit=1), "", ""][:2]
        keyword = keyword.lower()
        try:
            if keyword == "@data" and attributes:
                return attributes, listed["@input"], listed["@output"], number
            if keyword == "@attribute":
                attributes.append(_attribute(rest))
            elif keyword.removesuffix("s") in listed:
                listed[keyword.removesuffix("s")] += _positions(rest, attributes)
            elif keyword not in ("", "@relation") and not keyword.startswith("#"):
                raise ValueError(f"expected @attribute or, after those, @data; found {quote(line.strip())}")
        except ValueError as error:
            raise fault(path, number, str(error)) from None
    raise fault(path, number - 1, "the file ends with no @data line")


def _attribute(text: str) -> Attribute:
    if match := ATTRIBUTE.fullmatch(text):
        name = _unquoted(match[1])
        kind = match[2]
        if NUMERIC.fullmatch(kind):
            return Attribute(name, "numeric")
        if kind.startswith("{") and kind.endswith("}"):
            return Attribute(name, "nominal", tuple(map(_unquoted, _cells(kind[1:-1]))))
        if (word := kind.split()[0].lower()) in ("string", "date"):
            return Attribute(name, word)
        if word == "relational":
            raise ValueError(f"{quote(name)} is a relational attribute, which is not supported")
    raise ValueError(f"expected a name, then numeric, string, date or {{values}}; found {quote(text)}")


def _positions(text: str, attributes: list[Attribute]) -> list[int]:
    places = {attribute.name.casefold(): at for at, attribute in enumerate(attributes)}
    places |= {attribute.name: at for at, attribute in enumerate(attributes)}
    names = [name if name in places else name.casefold() for name in map(_unquoted, _cells(text))]
    if unknown := [name for name in names if name not in places]:
        raise ValueError(f"{quote(unknown[0])} is not a declared attribute")
    return [places[name] for name in names]


def _row(line: str, zeros: list[str]) -> str:
    """A line of data as a line of CSV."""
    if not SPECIAL.search(line) and line.count(",") == len(zeros) - 1:
        return line
    if not (line := _uncommented(line)):
        return ""
    if re.search(r",\s*\{[\d.]+\}$", line):
        raise ValueError(
            "rows with a weight in braces are not supported. Make it an attribute, and set `weight`"
        )
    if line.startswith("{"):
        return ",".join(_filled(line, zeros))
    cells = _cells(line) if "," in re.sub(QUOTED, "", line) else WORD.findall(line)
    if len(cells) != len(zeros):
        raise ValueError(f"expected {len(zeros)} values, one for each attribute, found {len(cells)}")
    return ",".join(csv_cell(_unquoted(cell)) for cell in cells)


def _filled(line: str, zeros: list[str]) -> list[str]:
    """The cells of a sparse row."""
    body = line[1:-1].strip()
    if not line.endswith("}") or PAIR.sub("", body):
        raise ValueError(f"expected {{index value, index value}}, found {quote(line)}")
    cells = zeros.copy()
    seen = set()
    for index, cell in PAIR.findall(body):
        if (at := int(index)) >= len(cells) or at in seen:
            raise ValueError(f"index {at} is repeated, or is past the last attribute's, {len(cells) - 1}")
        seen.add(at)
        cells[at] = csv_cell(_unquoted(cell))
    return cells


def _cells(text: str) -> list[str]:
    """Values between commas, with any quotes still on them."""
    cells = []
    at = 0
    while at < len(text):
        if not (match := CELL.match(text, at)):
            raise ValueError(f"a quote is not closed, or no comma follows it, in {quote(text[at:].strip())}")
        cells.append(match[1])
        at = match.end()
    return cells


def _uncommented(line: str) -> str:
    return (line if "%" not in line else CODE.findall(line)[0]).strip()


def _unquoted(cell: str) -> str:
    if not cell.startswith(("'", '"')):
        return cell.strip()
    return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), cell[1:-1])
